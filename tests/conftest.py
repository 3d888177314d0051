import pytest

import gravel
from bench.cloud.servers import NotInstalledError
from bench.neo4j_server import Neo4j
from tests.corpus import CORPUS


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, which --no-skips forbids", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip(f"there is no test corpus at {CORPUS}; set GRAVEL_CORPUS")
    return CORPUS


@pytest.fixture
def db():
    """A database in memory."""
    with gravel.Database(threads=3) as database:
        yield database


@pytest.fixture
def conn(db):
    return db.connect()


@pytest.fixture
def query(conn, tmp_path, monkeypatch):
    """Gives a statement's rows, with the test's own folder as the working directory."""
    monkeypatch.chdir(tmp_path)
    return lambda text, /, **parameters: list(conn.execute(text, parameters))


@pytest.fixture(scope="session")
def neo4j_driver(tmp_path_factory):
    """A driver for a real server, which holds whatever the last test left in it."""
    pytest.importorskip("neo4j")
    server = Neo4j()
    try:
        with server.running(tmp_path_factory.mktemp("neo4j")), server.driver() as driver:
            yield driver
    except NotInstalledError as error:
        pytest.skip(str(error))
