"""Runs fuzz targets in turn, and prints what each got. Inputs are kept beside the program."""

import argparse
import os
import pathlib
import re
import resource
import subprocess
import sys

from .seeds import SEEDS, public_seeds, words

LEAST_SLICE_SECONDS = 15


def processor_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Runs:
    """What one target has been given so far."""

    def __init__(self, program, target):
        self.program = program
        self.target = target
        self.folder = program.parent / target
        self.inputs = 0
        self.start = processor_time()

    def seconds(self):
        return round(processor_time() - self.start)

    def __str__(self):
        return f"{self.target}: {self.inputs:,} inputs in {self.seconds()} s of CPU"

    def run(self, *flags):
        """Exits if an input finds a fault."""
        limits = ["-timeout=60", "-max_len=16384"]
        places = dict.fromkeys(["TMPDIR", "TZDIR"], self.folder)
        finished = subprocess.run(
            [self.program, "-print_final_stats=1", "-verbosity=0", *limits, *flags],
            cwd=self.folder,
            env=os.environ | places | {"GRAVEL_FUZZ_TARGET": self.target},
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        executed = re.search(r"number_of_executed_units: (\d+)", finished.stderr)
        self.inputs += int(executed[1]) if executed else 0
        if finished.returncode != 0:
            sys.exit(f"{finished.stderr}\n{self}, and then a fault. Its input is in {self.folder}.")

    def prepare(self, seeds):
        (self.folder / "corpus").mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (self.folder / "corpus" / f"seed-{number}").write_bytes(seed)
        spelled = (
            "".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words(self.target)
        )
        (self.folder / "words").write_text("".join(f'"{word}"\n' for word in spelled))
        (self.folder / "empty").touch()
        self.run("empty")

    def fuzz_for(self, seconds):
        """libFuzzer counts wall time, which on a busy machine is not all its own."""
        while (left := seconds - self.seconds()) > 0:
            self.run("corpus", "-dict=words", f"-max_total_time={max(left, LEAST_SLICE_SECONDS)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"by default all: {', '.join(SEEDS)}")
    parser.add_argument("--program", type=pathlib.Path, default="build/sanitize/tests/fuzz/fuzz")
    parser.add_argument("--runs", type=int, default=3000, help="inputs for each, from a fixed seed")
    parser.add_argument("--seconds", type=int, help="processor time for each, instead")
    options = parser.parse_args()
    for target in options.targets or SEEDS:
        runs = Runs(options.program.resolve(), target)
        runs.prepare([*SEEDS[target](), *(public_seeds(target) if options.seconds else [])])
        if options.seconds:
            runs.fuzz_for(options.seconds)
        else:
            runs.run("corpus", "-dict=words", "-seed=1", f"-runs={options.runs}")
        print(runs, flush=True)


if __name__ == "__main__":
    main()
