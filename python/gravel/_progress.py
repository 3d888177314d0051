"""One line of progress on a terminal or in a notebook, and nothing anywhere else."""

import sys

_SECONDS_BETWEEN_UPDATES = 0.25


def describe(rows: int, total: int, seconds: float) -> str:
    text = f"{rows:,} rows, {rows / seconds:,.0f} a second, {seconds:.0f} s"
    if 0 < rows < total:
        text += f"; {rows / total:.0%}, about {seconds * (total - rows) / rows:.0f} s left"
    return text


class Display:
    def __init__(self) -> None:
        in_notebook = "ipykernel" in sys.modules
        on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._file = sys.stdout if in_notebook else sys.stderr if on_terminal else None
        self._width = 0
        self._shown_at = 0.0

    def __call__(self, rows: int, total: int, seconds: float) -> None:
        if seconds >= self._shown_at + _SECONDS_BETWEEN_UPDATES:
            self._shown_at = seconds
            self._show(describe(rows, total, seconds))

    def close(self) -> None:
        self._show("", end="\r")

    def _show(self, text: str, end: str = "") -> None:
        if self._file is not None:
            print(f"\r{text:{self._width}}", end=end, file=self._file, flush=True)
            self._width = len(text)
