"""What the five jobs share: a command line, timed steps, and checks."""

import argparse
import contextlib
import pathlib
import tempfile
import time
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def step(title: str) -> Iterator[None]:
    wall, processor = time.perf_counter(), time.process_time()
    yield
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"{wall:7.2f} s {processor:7.2f} s of CPU  {title}", flush=True)


def expect(found: object, expected: object) -> None:
    if found != expected:
        raise AssertionError(f"Expected {expected!r:.500}, but found {found!r:.500}")


def run(main: Callable[..., None], description: str, **options: str) -> None:
    """Calls `main` with a temporary folder, the size and the options, which map to their help."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("thousands", type=int, nargs="?", default=20, help="of rows; by default 20")
    for name, meaning in options.items():
        parser.add_argument(f"--{name}", help=meaning)
    arguments = vars(parser.parse_args())
    if arguments["thousands"] < 10:
        parser.error("a job needs at least 10 thousand rows")
    with tempfile.TemporaryDirectory() as folder:
        main(pathlib.Path(folder), 1000 * arguments.pop("thousands"), **arguments)
