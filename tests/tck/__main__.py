"""The command line: python -m tests.tck [PATTERN ...]"""

import argparse
import multiprocessing
import sys
import textwrap
from collections.abc import Iterator
from multiprocessing.connection import Connection

from .features import Scenario, feature_names, kit_folder, read_feature
from .report import Tally
from .runner import Mode, run_scenario, use_main_time_zones

HANG_SECONDS = 20
FAILURE_WIDTH = 1500


def serve(scenarios: list[Scenario], mode: Mode, pipe: Connection) -> None:
    for scenario in scenarios:
        pipe.send(run_scenario(scenario, mode))


def run_isolated(scenarios: list[Scenario], mode: Mode) -> Iterator[str | None]:
    """Runs them in a child process, and starts another after a scenario that kills or hangs it."""
    done = 0
    while done < len(scenarios):
        receiver, sender = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(
            target=serve, args=(scenarios[done:], mode, sender)
        )
        child.start()
        sender.close()
        failure = f"no answer in {HANG_SECONDS} seconds"
        try:
            while done < len(scenarios) and receiver.poll(HANG_SECONDS):
                yield receiver.recv()
                done += 1
        except EOFError:
            child.join()
            failure = f"the process ended with status {child.exitcode}"
        finally:
            child.kill()
            child.join()
        if done < len(scenarios):
            yield "\n".join(
                [*(step.document for step in scenarios[done].steps if step.document), failure]
            )
            done += 1


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m tests.tck", description="Run the openCypher TCK."
    )
    parser.add_argument(
        "patterns", nargs="*", metavar="PATTERN", help="part of a name: clauses/match, 'Match1 [3]'"
    )
    parser.add_argument("--isolate", action="store_true", help="go on after a crash or a hang")
    parser.add_argument("--no-optimizer", action="store_true", help="match patterns as written")
    parser.add_argument(
        "--disk", action="store_true", help="checkpoint and reopen a folder before each query"
    )
    parser.add_argument(
        "--batch-rows", type=int, metavar="N", help="rows that operators hand on at a time"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="print only the counts")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    scenarios = [
        scenario
        for feature in feature_names()
        for scenario in read_feature(feature)
        if any(pattern in scenario.name for pattern in arguments.patterns or [""])
    ]
    if not scenarios:
        print(
            f"No scenario in {kit_folder()} matches. GRAVEL_CORPUS names the corpus.",
            file=sys.stderr,
        )
        return 2
    use_main_time_zones()
    mode = Mode(not arguments.no_optimizer, arguments.disk, arguments.batch_rows)
    failures = (
        run_isolated(scenarios, mode)
        if arguments.isolate
        else (run_scenario(s, mode) for s in scenarios)
    )
    tally = Tally()
    status = 0
    for failure, scenario in zip(failures, scenarios, strict=True):
        tally.add(scenario, failure is None)
        if failure and not scenario.may_fail:
            status = 1
            if not arguments.quiet:
                print(
                    f"FAILED {scenario.name}\n{textwrap.indent(failure[-FAILURE_WIDTH:], '    ')}",
                    flush=True,
                )
    print("\n".join(tally.lines()))
    return status


if __name__ == "__main__":
    sys.exit(main())
