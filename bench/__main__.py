"""The command: `python -m bench --help`."""

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from importlib import metadata, util
from pathlib import Path

from bench import chart, report, system, workload
from bench.data.dataset import VERSION, Dataset, Outline
from bench.data.schema import LEDGER
from bench.jobs import ENGINES, GRAVEL, Access, Row
from bench.results import Run
from bench.runner import Engine, Settings, run_row

LIMIT_AT_SCALE_1 = 20.0
LEAST_LIMIT = 10.0


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m bench", description="Time Gravel beside NeuG, Ladybug and DuckDB."
    )
    add = parser.add_argument
    add("--scale", type=float, default=1.0, help="1 is 3 M nodes and 17 M edges (default: 1)")
    add("--seed", type=int, default=1, help="of the data and the parameters (default: 1)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="(default: every core)")
    add("--engines", nargs="+", choices=ENGINES, help="(default: all; with --peers-from, gravel)")
    add("--only", nargs="+", metavar="PATTERN", help="rows whose names contain a text or glob")
    add("--list", action="store_true", help="print the rows' statements instead of running them")
    add("--data", type=Path, default=Path("build/bench-data"), metavar="DIR", help="file cache")
    add("--databases", type=Path, metavar="DIR", help="keep loaded databases here between runs")
    add("--peers-from", type=Path, metavar="JSON", help="reuse figures for engines not being run")
    add("--limit", type=float, metavar="SECONDS", help="for a row (default: 20 x scale, from 10)")
    add("--budget", type=float, default=0.4, metavar="SECONDS", help="for repeating a row")
    add("--patient", action="store_true", help="do not stop a peer that another has outrun")
    add("--memory-limit", metavar="SIZE", help="Gravel's memory_limit in Python, such as 500MB")
    add("--shell", metavar="PATH", help="the gravel binary; adds the shell rows")
    add("--client", metavar="PATH", help="the program built from bench/client.c; adds the C rows")
    add("--one-thread", type=Path, metavar="JSON", help="a run on one thread; adds the speed-ups")
    add("--json", type=Path, metavar="OUT", help="write the measurements")
    add("--markdown", type=Path, metavar="OUT", help="write the tables")
    add("--chart", type=Path, metavar="OUT", help="write the SVG chart")
    add("--render", type=Path, metavar="JSON", help="report an earlier run instead of running")
    return parser


def version_of(engine: str) -> str:
    if util.find_spec(engine) is None:
        raise ValueError(f"{engine} is not installed: install it, or choose others with --engines")
    try:
        return metadata.version(engine)
    except metadata.PackageNotFoundError:
        return "(from source)"


def select_rows(options: argparse.Namespace, data: Dataset) -> list[Row]:
    programs = {Access.SHELL: options.shell, Access.CLIENT: options.client}
    rows = [
        row
        for row in workload.rows(data)
        if any(fnmatchcase(row.name, f"*{pattern}*") for pattern in options.only or [""])
        and programs.get(row.jobs[GRAVEL].access, True)
    ]
    if not rows:
        raise ValueError("no row matches --only; --list shows them all")
    return rows


def prepare_rows(options: argparse.Namespace, data: Dataset) -> list[Row]:
    """The selected rows, with their files generated."""
    if not data.folder.exists():
        print(f"Generating {data.folder}", file=sys.stderr)
        data.write()
    rows = select_rows(options, data)
    if any(row.jobs[GRAVEL].graph == LEDGER.name for row in rows):
        data.add_ledger()
    return rows


def list_rows(rows: list[Row], engines: list[str]) -> None:
    for row in rows:
        print(row.name)
        for engine in filter(row.jobs.__contains__, engines):
            job = row.jobs[engine]
            for text in dict.fromkeys(statement.text for statement in job.setup + job.timed):
                print(f"  {engine}: {text}")


def load_comparable(path: Path, run: Run, threads: int) -> Run:
    """An earlier run, which must have been made like `run` but on `threads`."""
    earlier = Run.load(path)
    for condition in ("scale", "seed", "threads", "data_version", "machine"):
        theirs = getattr(earlier, condition)
        wanted = threads if condition == "threads" else getattr(run, condition)
        if theirs != wanted:
            raise ValueError(f"{path} was run with {condition} {theirs}, not {wanted}")
    return earlier


def adopt_one_thread(run: Run, path: Path) -> None:
    """Gives the rows Gravel's times from a run on one thread."""
    seconds = {row.name: row.own_seconds for row in load_comparable(path, run, 1).rows}
    for row in run.rows:
        row.one_thread_seconds = seconds.get(row.name)


def adopt_peers(run: Run, earlier: Run) -> None:
    """Marks the peers of `earlier` that are not being run as reused."""
    for engine in sorted(earlier.versions.keys() - run.versions.keys() - {GRAVEL}):
        run.versions[engine] = earlier.versions[engine]
        run.reused[engine] = earlier.reused.get(engine, earlier.started)


def measure(options: argparse.Namespace, data: Dataset, names: list[str]) -> Run:
    started = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
    run = Run(data.scale, data.seed, options.threads, VERSION, system.describe_machine(), started)
    run.versions = {name: version_of(name) for name in names}
    earlier_rows = {}
    if options.peers_from:
        earlier = load_comparable(options.peers_from, run, run.threads)
        adopt_peers(run, earlier)
        earlier_rows = {row.name: row.engines for row in earlier.rows}
    rows = prepare_rows(options, data)
    home = (options.databases or options.data).resolve()
    home.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="run-", dir=home)))
        settings = Settings(
            threads=options.threads,
            limit=options.limit or max(LEAST_LIMIT, LIMIT_AT_SCALE_1 * data.scale),
            budget=options.budget,
            patient=options.patient,
            databases=home / f"databases-{data.folder.name}" if options.databases else scratch,
            scratch=scratch,
            shell=options.shell,
            client=options.client,
            memory_limit=options.memory_limit,
        )
        engines = [Engine(name, workload.builds(data, name), settings) for name in names]
        for engine in engines:
            stack.callback(engine.close)
        print(report.text_heading(run), flush=True)
        for row in rows:
            if row.name == workload.COMMIT_ROW:
                run.sync_seconds = system.append_and_sync_seconds(scratch)
            reused = {e: m for e, m in earlier_rows.get(row.name, {}).items() if e in run.reused}
            run.rows.append(run_row(row, engines, reused, settings))
            print(report.text_row(run, run.rows[-1]), flush=True)
            if options.json:
                run.save(options.json)
    return run


def execute(options: argparse.Namespace) -> int:
    if options.scale <= 0 or options.threads <= 0 or options.seed < 0:
        raise ValueError("--scale and --threads must be positive, and --seed not negative")
    data = Dataset(options.data, options.scale, options.seed)
    wanted = options.engines or ([GRAVEL] if options.peers_from else ENGINES)
    names = [name for name in ENGINES if name in wanted]
    if options.list:
        list_rows(select_rows(options, Outline(data.root, data.scale, data.seed)), names)
        return 0
    if options.render:
        run = Run.load(options.render)
        print(report.text_heading(run), *(report.text_row(run, r) for r in run.rows), sep="\n")
    else:
        run = measure(options, data, names)
    if options.one_thread:
        adopt_one_thread(run, options.one_thread)
    print(report.text_summary(run))
    if options.markdown:
        options.markdown.write_text(report.markdown(run), encoding="utf-8")
    if options.chart:
        options.chart.write_text(chart.svg(run), encoding="utf-8")
    return 1 if any(row.gravel_failed for row in run.rows) else 0


def main() -> int:
    parser = make_parser()
    try:
        return execute(parser.parse_args())
    except (ValueError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
