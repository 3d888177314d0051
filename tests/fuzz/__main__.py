"""Runs fuzz targets in turn, and prints what each got. Inputs are kept beside the program."""

import argparse
import os
import pathlib
import re
import resource
import subprocess
import sys

from .seeds import SEEDS, cypher_words

SLICE_SECONDS = 60


def processor_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(program, target, folder, *flags):
    """The number of inputs that were run. Exits if one of them found a fault."""
    finished = subprocess.run(
        [program, "-print_final_stats=1", "-verbosity=0", "-timeout=60", "-max_len=16384", *flags],
        cwd=folder,
        env=os.environ | {"GRAVEL_FUZZ_TARGET": target, "TMPDIR": folder, "TZDIR": folder},
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    if finished.returncode != 0:
        sys.exit(f"{finished.stderr}\nThe target {target} failed. Its input is in {folder}.")
    executed = re.search(r"number_of_executed_units: (\d+)", finished.stderr)
    return int(executed[1]) if executed else 0


def prepare(program, target):
    folder = program.parent / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    words = cypher_words() if target == "cypher" else ["null"]
    (folder / "words").write_text("".join(f'"{word}"\n' for word in words))
    (folder / "empty").touch()
    run(program, target, folder, "empty")
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"by default all: {', '.join(SEEDS)}")
    parser.add_argument("--program", type=pathlib.Path, default="build/sanitize/tests/fuzz/fuzz")
    parser.add_argument("--runs", type=int, default=3000, help="inputs for each, from a fixed seed")
    parser.add_argument("--seconds", type=int, help="processor time for each, instead")
    options = parser.parse_args()
    program = options.program.resolve()
    for target in options.targets or SEEDS:
        command = (program, target, prepare(program, target), "corpus", "-dict=words")
        start = processor_time()
        inputs = 0 if options.seconds else run(*command, "-seed=1", f"-runs={options.runs}")
        while options.seconds and processor_time() - start < options.seconds:
            inputs += run(*command, f"-max_total_time={min(options.seconds, SLICE_SECONDS)}")
        print(f"{target}: {inputs:,} inputs in {processor_time() - start:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
