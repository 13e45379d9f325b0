"""Runs the experiments, their entrants taking turns, and judges each row against its target."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import median, quantiles

from experiments import Entrant, Experiment, Readings, Role
from machine import Failure, Site
from rows import AtMost, Better, Growth, Metric, NearFloor, Row

COLD_START = 0.25  # seconds: a cold cache weighs on a shorter run, so the first one is discarded


@dataclass
class Record:
    """All that one entrant did in one experiment."""

    entrant: Entrant
    runs: list[Readings] = field(default_factory=list)
    spent: float = 0
    warm: bool = False
    failure: Failure | None = None

    def take_turn(self, site: Site, timeout: float) -> None:
        start = time.monotonic()
        readings = self.entrant.run(site, timeout)
        took = time.monotonic() - start
        if self.warm or took > COLD_START:
            self.runs.append(readings)
            self.spent += took
        self.warm = True


def _figure(metric: Metric, record: Record) -> float:
    try:
        return median(metric(readings) for readings in record.runs)
    except KeyError:
        return math.inf


@dataclass(frozen=True)
class Effort:
    """Each entrant is repeated until its time is spent. Those that decide the ratio, which are ours
    and the best peer by each metric, get three runs however slow they are."""

    repetitions: int
    seconds: float
    patience: float = 1  # multiplies every time limit

    def due(self, records: list[Record], metrics: Sequence[Metric]) -> list[Record]:
        alive = [record for record in records if not record.failure]
        peers = [record for record in alive if record.entrant.role is Role.PEER and record.runs]
        best = [min(peers, key=partial(_figure, metric), default=None) for metric in metrics]

        def wants_more(record: Record) -> bool:
            decides = any(record is peer for peer in best) or record.entrant.role is Role.OURS
            return record.spent < self.seconds or (decides and len(record.runs) < 3)

        return [r for r in alive if len(r.runs) < self.repetitions and wants_more(r)]


@contextlib.contextmanager
def _noting_failure(record: Record) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        record.failure = failure


def run_experiment(
    experiment: Experiment,
    metrics: Sequence[Metric],
    site: Site,
    effort: Effort,
    only_ours: bool,
    progress: Callable[[str], None],
) -> list[Record]:
    records = [
        Record(entrant, warm=effort.repetitions == 1)
        for entrant in experiment.entrants(site)
        if not only_ours or entrant.role is not Role.PEER
    ]
    for record in records:
        progress(f"{record.entrant.name}, setting up")
        with _noting_failure(record):
            record.entrant.set_up()
    turn = 0
    while due := effort.due(records, metrics):
        first = turn % len(due)  # so that nobody always runs in the same one's wake
        for record in due[first:] + due[:first]:
            progress(f"{record.entrant.name}, run {len(record.runs) + 1}")
            with _noting_failure(record):
                record.take_turn(site, experiment.timeout * effort.patience)
        turn += 1
    return records


@dataclass(frozen=True)
class Cell:
    """One entrant's figures in one row."""

    name: str
    role: Role
    samples: list[float]
    failure: Failure | None

    @property
    def median(self) -> float:
        return median(self.samples)

    @property
    def spread(self) -> float | None:
        """Half the distance between the quartiles, as a share of the median."""
        if len(self.samples) < 2 or self.median <= 0:
            return None
        low, _, high = quantiles(self.samples, method="inclusive")
        return (high - low) / 2 / self.median


@dataclass(frozen=True)
class Result:
    row: Row
    cells: list[Cell]
    base: "Result | None"  # the row that a Growth target names

    def best(self, role: Role) -> Cell | None:
        finished = [cell for cell in self.cells if cell.role is role and cell.samples]
        return min(finished, key=lambda cell: cell.median) if finished else None

    @property
    def broken(self) -> bool:
        """Whether a program of our own, the floor's included, failed or hung."""
        return any(
            cell.failure and cell.failure.outcome != "absent" and cell.role is not Role.PEER
            for cell in self.cells
        )

    @property
    def ratio(self) -> float | None:
        """How many times better we are than the best peer."""
        return _quotient(self.best(Role.PEER), self.best(Role.OURS))

    @property
    def achieved(self) -> float | None:
        """The figure that the target speaks of."""
        ours = self.best(Role.OURS)
        match self.row.target:
            case Better():
                return self.ratio
            case NearFloor():
                return _quotient(ours, self.best(Role.FLOOR))
            case Growth() if self.base:
                return _quotient(ours, self.base.best(Role.OURS))
            case AtMost():
                return ours.median if ours else None
        return None

    @property
    def verdict(self) -> str:
        """One of pass, short and FAILED; empty without a target or anything to hold it to."""
        if self.broken:
            return "FAILED"
        target, achieved = self.row.target, self.achieved
        if target is None or achieved is None:
            return ""
        if isinstance(target, Better):
            return "pass" if achieved >= target.times else "short"
        limit = target.limit if isinstance(target, AtMost) else target.times
        return "pass" if achieved <= limit else "short"


def _quotient(top: Cell | None, bottom: Cell | None) -> float | None:
    return top.median / bottom.median if top and bottom and bottom.median > 0 else None


def judge(row: Row, records: list[Record], earlier: dict[str, Result]) -> Result:
    cells = []
    for record in records:
        name, role, failure = record.entrant.name, record.entrant.role, record.failure
        # A peer that hangs only now and then still competes with the runs that it finished.
        counts = not failure or (role is Role.PEER and failure.outcome == "timed out")
        try:
            samples = [row.metric(readings) for readings in record.runs] if counts else []
        except KeyError as missing:
            if role is Role.FLOOR:  # a floor need not cover every row of its experiment
                continue
            samples, failure = [], Failure("failed", f"did not report {missing}")
        cells.append(Cell(name, role, samples, failure))
    return Result(row, cells, earlier[row.target.base] if isinstance(row.target, Growth) else None)
