"""Whether a target is met. What was not measured never counts in Tenure's favour."""
import operator
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from .model import Cell, Row
from .results import OUT_OF_MEMORY, TIMED_OUT, Results, Series

MET, MISSED, NOT_MEASURED = "met", "missed", "not measured"
RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt, "<=": operator.le, ">=": operator.ge}


@dataclass(frozen=True)
class Target:
    """A limit on each row's value, or on their geometric mean."""

    name: str  # --targets takes it, or a part of it that ends at a dot
    text: str
    rows: list[Row]
    metric: str
    rule: Literal["mean <=", "each <=", "each <", "each >="]
    limit: float
    over_rounds: Callable[[Sequence[float]], float] = statistics.median

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells]

    def allows(self, value: float) -> bool:
        return RELATIONS[self.rule.split()[1]](value, self.limit)


@dataclass
class Verdict:
    target: Target
    values: dict[str, float] = field(default_factory=dict)  # by row, as are the next three
    unfinished: list[str] = field(default_factory=list)  # Tenure did not finish
    unmeasured: list[str] = field(default_factory=list)  # a run or a figure is lacking
    unopposed: list[str] = field(default_factory=list)  # Tenure finished, and no peer did
    series: list[Series] = field(default_factory=list)

    @property
    def value(self) -> float | None:
        """The mean or the worst of the rows that have a value."""
        values = list(self.values.values())
        if not values:
            return None
        if self.target.rule == "mean <=":
            return statistics.geometric_mean(values) if all(values) else 0.0
        return min(values) if self.target.rule == "each >=" else max(values)

    @property
    def status(self) -> str:
        if self.unfinished:
            return MISSED
        if self.value is None:
            return NOT_MEASURED
        allowed = self.target.allows(self.value)
        # More rows can mend a mean, but not the worst row.
        if self.unmeasured and (allowed or self.target.rule == "mean <="):
            return NOT_MEASURED
        return MET if allowed else MISSED


def is_beaten(peer: Cell, results: Results) -> bool:
    """A peer that fails for another reason shows a fault in the benchmark, not a win."""
    return results.failure(peer) in (OUT_OF_MEMORY, TIMED_OUT)


def judge(target: Target, results: Results) -> Verdict:
    verdict = Verdict(target)
    for row in target.rows:
        # Tenure may be the other side too, with other flags.
        if any(results.failure(cell) for cell in row.cells if cell.program == row.own.program):
            verdict.unfinished.append(row.label)
            continue
        name = row.figure_name(target.metric)
        own = results.figures(row.own, name)
        ratios = [results.ratios(row.own, peer, name) for peer in row.peers
                  if not is_beaten(peer, results)]
        candidates = [series for series in (ratios if row.peers else [own]) if series.values]
        if not own.values or not all(series.values for series in ratios):
            verdict.unmeasured.append(row.label)
        elif not candidates:
            verdict.unopposed.append(row.label)
        if candidates:
            verdict.values[row.label] = max(target.over_rounds(s.values) for s in candidates)
            verdict.series += candidates
    return verdict
