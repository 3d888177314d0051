"""The `gravel` command: the native shell, run in this process so that it has Python's formats."""

import os
import signal
import sys

from gravel._gravel import run_shell


def _run_natively(arguments: list[str]) -> int:
    return run_shell(b"gravel", *map(os.fsencode, arguments))


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if sys.argv[1:2] == ["import"]:
        from gravel.importer import _command

        return _command.main(sys.argv[2:])
    if sys.argv[1:2] == ["convert"]:
        from gravel import _convert

        return _convert.main(sys.argv[2:], lambda rest: _run_natively(["convert", *rest]))
    return _run_natively(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
