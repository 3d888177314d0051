"""A run as an SVG chart: for each row, a bar from the best peer's speed to Gravel's."""

import math
from collections.abc import Iterator
from html import escape
from textwrap import wrap

from bench.report import TARGET_RATIO, conditions, ratio_text
from bench.results import RowResult, Run

_WIDTH = 860
_MARGIN = 16
_LINE = 17
_CAPTION_CHARACTERS = 130
_PLOT_LEFT = 230
_PLOT_RIGHT = 790
_TICKS = (0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)
_AHEAD = "#2b7bba"
_NARROWLY_AHEAD = "#9dc3e0"
_BEHIND = "#d1603d"


def svg(run: Run) -> str:
    """The chart. Its axis is logarithmic, and bars stop at the axis's ends."""
    title = "How many times faster Gravel is than the best peer"
    if (mean := run.mean()) is not None:
        title += f": {mean:.1f}x in geometric mean"
    parts = [_text(_MARGIN, 26, title, 'font-size="16" font-weight="bold"')]
    y = 30
    for line in wrap(" ".join(conditions(run)), _CAPTION_CHARACTERS):
        y += _LINE
        parts.append(_text(_MARGIN, y, line, 'fill="#666"'))
    top = y = y + 2 * _LINE
    bars: list[str] = []
    family = ""
    for row in run.rows:
        y += _LINE if row.family == family else _LINE + _LINE // 2
        family = row.family
        bars.extend(_bar(row, y))
    height = y + _MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}"'
            f' width="{_WIDTH}" font-family="sans-serif" font-size="11" fill="#222">',
            f'<rect width="{_WIDTH}" height="{height}" fill="#fff"/>',
            *parts,
            *_axis(top, y + 6),
            *bars,
            "</svg>\n",
        ]
    )


def _x(ratio: float) -> float:
    share = math.log(ratio / _TICKS[0]) / math.log(_TICKS[-1] / _TICKS[0])
    return _PLOT_LEFT + min(max(share, 0), 1) * (_PLOT_RIGHT - _PLOT_LEFT)


def _text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {attributes}>{escape(content)}</text>'


def _axis(top: int, bottom: int) -> Iterator[str]:
    for tick in _TICKS:
        colour = "#222" if tick == 1 else "#ddd"
        yield _text(_x(tick), top, f"{tick:g}x", 'text-anchor="middle"')
        yield f'<path d="M{_x(tick):.1f} {top + 6}V{bottom}" stroke="{colour}"/>'


def _bar(row: RowResult, y: int) -> Iterator[str]:
    yield _text(_MARGIN, y, row.name)
    if row.ratio is None:
        yield _text(_x(1) + 5, y, "no right answer" if row.gravel_failed else "not compared")
        return
    left, right = sorted((_x(1), _x(row.ratio)))
    colour = _AHEAD if row.ratio >= TARGET_RATIO else _NARROWLY_AHEAD if row.ratio >= 1 else _BEHIND
    yield f'<path d="M{left:.1f} {y - 4}H{right:.1f}" stroke="{colour}" stroke-width="12"/>'
    yield _text(right + 5, y, ratio_text(row))
