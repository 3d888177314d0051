"""Where the public test data is."""

import os
import pathlib

CORPUS = pathlib.Path(
    os.environ.get(
        "GRAVEL_CORPUS", pathlib.Path(__file__).resolve().parents[2] / "shared" / "corpus"
    )
)
