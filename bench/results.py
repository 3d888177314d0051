"""Measurements, the ratios derived from them, and their JSON form."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean

from bench.jobs import GRAVEL, PEERS

RATIO_CAP = 20.0
SCORED_FAMILIES = ("load", "pattern", "analytic", "interactive", "out")

OK = "ok"
TIMEOUT = "timeout"  # `seconds` is then a lower bound
FAILED = "failed"
WRONG = "wrong"


@dataclass
class Measurement:
    """One engine's outcome on one row."""

    status: str = OK
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_bytes: int = 0
    disk_bytes: int = 0
    added_bytes: int = 0  # by which a load made the database grow
    repetitions: int = 0
    digest: str = ""
    detail: str = ""  # the first rows of the answer, or what went wrong
    remark: str = ""


@dataclass
class RowResult:
    """Every engine's outcome on one row."""

    name: str
    engines: dict[str, Measurement] = field(default_factory=dict)
    floor_seconds: float | None = None
    one_thread_seconds: float | None = None  # Gravel's, from another run

    @property
    def own_seconds(self) -> float | None:
        """Gravel's time, if it answered rightly."""
        own = self.engines.get(GRAVEL)
        return own.seconds if own is not None and own.status == OK else None

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    @property
    def best_peer(self) -> Measurement | None:
        """The fastest right answer or, if it is lower, the bound on a peer that was stopped."""
        peers = [self.engines[peer] for peer in PEERS if peer in self.engines]
        timed = [peer for peer in peers if peer.status in (OK, TIMEOUT)]
        return min(timed, key=lambda peer: peer.seconds, default=None)

    @property
    def ratio(self) -> float | None:
        """How many times faster Gravel is than the best peer."""
        own, best = self.own_seconds, self.best_peer
        return None if own is None or best is None else best.seconds / own

    @property
    def gravel_failed(self) -> bool:
        return GRAVEL in self.engines and self.engines[GRAVEL].status != OK


@dataclass
class Run:
    """A whole run and the conditions that it was made under."""

    scale: float
    seed: int
    threads: int
    data_version: int
    machine: str
    started: str
    versions: dict[str, str] = field(default_factory=dict)
    reused: dict[str, str] = field(default_factory=dict)  # engine: when its figures were measured
    sync_seconds: float | None = None
    rows: list[RowResult] = field(default_factory=list)

    def family_means(self) -> dict[str, float]:
        """The geometric mean of each scored family's capped ratios."""
        ratios: dict[str, list[float]] = {}
        for row in self.rows:
            if row.family in SCORED_FAMILIES and row.ratio is not None:
                ratios.setdefault(row.family, []).append(min(row.ratio, RATIO_CAP))
        return {family: geometric_mean(values) for family, values in ratios.items()}

    def mean(self) -> float | None:
        """The geometric mean of the families' means."""
        means = self.family_means()
        return geometric_mean(means.values()) if means else None

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")

    @staticmethod
    def load(path: Path) -> "Run":
        fields = json.loads(path.read_text(encoding="utf-8"))
        for row in fields["rows"]:
            row["engines"] = {name: Measurement(**m) for name, m in row["engines"].items()}
        fields["rows"] = [RowResult(**row) for row in fields["rows"]]
        return Run(**fields)
