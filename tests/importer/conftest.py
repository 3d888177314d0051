import pytest

from tests.cloud.conftest import azurite, minio, no_outside_settings  # noqa: F401
from tests.importer.support import HARBOUR, write


@pytest.fixture
def harbour(tmp_path):
    folder = tmp_path / "tables [1]"
    folder.mkdir()
    return write(folder, HARBOUR)
