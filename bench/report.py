"""A run as text for the terminal and as Markdown."""

from collections.abc import Iterator, Sequence

from bench.jobs import ENGINES, GRAVEL
from bench.results import OK, RATIO_CAP, TIMEOUT, WRONG, Measurement, RowResult, Run

TARGET_RATIO = 2.0
_NAME_WIDTH = 30
_CELL_WIDTH = 18
_NOTE_CHARACTERS = 300


def duration(seconds: float) -> str:
    """A time in the unit that suits it."""
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def ratio_text(row: RowResult) -> str:
    """Gravel's lead over the best peer; a lower bound if that peer was stopped."""
    if row.ratio is None or row.best_peer is None:
        return "-"
    bound = ">" if row.best_peer.status == TIMEOUT else ""
    return f"{bound}{row.ratio:.{2 if row.ratio >= 0.1 else 4}f}x"


def conditions(run: Run) -> list[str]:
    """What was measured, and where."""
    versions = ", ".join(f"{engine} {version}" for engine, version in run.versions.items())
    lines = [f"Scale {run.scale:g}, seed {run.seed}, {run.threads} threads on {run.machine}."]
    lines.append(f"{versions}. Started {run.started}.")
    if run.reused:
        origins = ", ".join(f"{engine} ({started})" for engine, started in run.reused.items())
        lines.append(f"NOT MEASURED IN THIS RUN, figures reused from an earlier one: {origins}.")
    return lines


def text_heading(run: Run) -> str:
    """What precedes the rows in the terminal."""
    return "\n".join([*conditions(run), "", _aligned(_time_titles(run))])


def text_row(run: Run, row: RowResult) -> str:
    """A row's line in the terminal, and one below it for each thing that went wrong."""
    return "\n    ".join([_aligned(_time_cells(run, row)), *_problems(row)])


def text_summary(run: Run) -> str:
    """What follows the rows in the terminal."""
    tables = ["\n".join(map(_aligned, table)) for table in (_size_table(run), _thread_table(run))]
    notes = "\n".join([*_remarks(run), *_verdict(run)])
    return "\n" + "\n\n".join(filter(None, (*tables, notes)))


def markdown(run: Run) -> str:
    """The whole run."""
    times = [_time_titles(run)]
    times += [_time_cells(run, row) for row in run.rows]
    problems = [f"{row.name}: {problem}" for row in run.rows for problem in _problems(row)]
    sections = [
        " ".join(conditions(run)),
        " ".join(_verdict(run)),
        _markdown_table(times),
        _markdown_table(_size_table(run)),
        _markdown_table(_thread_table(run)),
        "\n".join(f"- {note}" for note in (*_remarks(run), *problems)),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _engines(run: Run) -> list[str]:
    return [engine for engine in ENGINES if engine in run.versions]


def _titles(run: Run) -> list[str]:
    return [f"{engine} (reused)" if engine in run.reused else engine for engine in _engines(run)]


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.{0 if size >= 10**7 else 1}f} MB"


def _time_cell(outcome: Measurement | None) -> str:
    if outcome is None:
        return "-"
    if outcome.status == TIMEOUT:
        return f"> {duration(outcome.seconds)}"
    if outcome.status != OK:
        return outcome.status.upper()
    memory = f", {_megabytes(outcome.peak_bytes)}" if outcome.peak_bytes else ""
    return f"{duration(outcome.seconds)}{'†' if outcome.remark else ''}{memory}"


def _time_titles(run: Run) -> list[str]:
    return ["time, peak memory", *_titles(run), "ratio", "floor, Gravel over it"]


def _floor_cell(row: RowResult) -> str:
    if row.floor_seconds is None or row.own_seconds is None:
        return ""
    return f"{duration(row.floor_seconds)}, {row.own_seconds / row.floor_seconds:.2f}x"


def _time_cells(run: Run, row: RowResult) -> list[str]:
    cells = [_time_cell(row.engines.get(engine)) for engine in _engines(run)]
    return [row.name, *cells, ratio_text(row), _floor_cell(row)]


def _size_table(run: Run) -> list[list[str]]:
    table = []
    for row in run.rows:
        sizes = [row.engines.get(engine, Measurement()).disk_bytes for engine in _engines(run)]
        if any(sizes):
            table.append([row.name, *(_megabytes(size) if size else "-" for size in sizes)])
    return [["size on disk", *_titles(run)], *table] if table else []


def _thread_table(run: Run) -> list[list[str]]:
    table = [
        [row.name, duration(alone), duration(own), f"{alone / own:.2f}x"]
        for row in run.rows
        if (alone := row.one_thread_seconds) and (own := row.own_seconds)
    ]
    return [["Gravel", "1 thread", f"{run.threads} threads", "speed-up"], *table] if table else []


def _aligned(cells: Sequence[str]) -> str:
    rest = "".join(f" {cell:>{_CELL_WIDTH}}" for cell in cells[1:])
    return (cells[0].ljust(_NAME_WIDTH) + rest).rstrip()


def _markdown_table(table: Sequence[Sequence[str]]) -> str:
    if not table:
        return ""
    rule = ["---", *["--:"] * (len(table[0]) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (table[0], rule, *table[1:]))


def _problems(row: RowResult) -> Iterator[str]:
    differ = any(outcome.status == WRONG for outcome in row.engines.values())
    for engine, outcome in row.engines.items():
        detail = " ".join(outcome.detail.split())[:_NOTE_CHARACTERS]
        if differ and outcome.digest:
            yield f"{engine} answered {outcome.digest} {detail}"
        elif outcome.status not in (OK, TIMEOUT):
            yield f"{engine} {outcome.status}: {detail}"


def _remarks(run: Run) -> list[str]:
    outcomes = [item for row in run.rows for item in row.engines.items() if item[1].remark]
    remarks = sorted({f"† {engine} {outcome.remark}." for engine, outcome in outcomes})
    if run.sync_seconds is not None:
        remarks.append(f"A bare append and fdatasync takes {duration(run.sync_seconds)}.")
    return remarks


def _verdict(run: Run) -> Iterator[str]:
    if (mean := run.mean()) is not None:
        families = ", ".join(f"{name} {value:.2f}x" for name, value in run.family_means().items())
        yield f"Geometric mean, ratios capped at {RATIO_CAP:g}x: {mean:.2f}x ({families})."
    behind = [row for row in run.rows if row.ratio is not None and row.ratio < TARGET_RATIO]
    behind.sort(key=lambda row: row.ratio or 0)
    if slow := [f"{row.name} {ratio_text(row)}" for row in behind]:
        yield f"Under {TARGET_RATIO:g}x: {', '.join(slow)}."
    if failed := [row.name for row in run.rows if row.gravel_failed]:
        yield f"The mean leaves out rows that Gravel did not answer rightly: {', '.join(failed)}."
    for_gravel = [row for row in run.rows if GRAVEL in row.engines and not row.gravel_failed]
    alone = [r.name for r in for_gravel if sum(bool(m.digest) for m in r.engines.values()) == 1]
    if alone and len(run.versions) > 1:
        yield f"No peer gave an answer to compare with: {', '.join(alone)}."
