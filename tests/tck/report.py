"""The count of scenarios that passed, by folder."""

from collections import Counter

from .features import Scenario


class Tally:
    def __init__(self) -> None:
        self.run: Counter[str] = Counter()
        self.passed: Counter[str] = Counter()

    def add(self, scenario: Scenario, passed: bool) -> None:
        self.run[scenario.folder] += 1
        self.passed[scenario.folder] += passed

    def lines(self) -> list[str]:
        rows = [(folder, self.passed[folder], count) for folder, count in sorted(self.run.items())]
        rows.append(("all", self.passed.total(), self.run.total()))
        return [f"{folder:<40}{passed:>5} of {count}" for folder, passed, count in rows]
