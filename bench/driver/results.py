"""The saved results: a line of JSON for each run, appended as soon as the run ends."""
import dataclasses
import json
import os
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .model import BenchError, Cell, Figures

OUT_OF_MEMORY, TIMED_OUT, WRONG_CHECKSUM, FAILED = (
    "out of memory", "timed out", "wrong checksum", "failed")

# Runs with more time between them than this did not alternate.
APART_S = 600


@dataclass(frozen=True)
class Outcome:
    figures: Figures
    failure: str | None = None
    detail: str = ""


@dataclass(frozen=True)
class Run:
    cell: str
    round: int
    outcome: Outcome
    started: float  # seconds since 1970
    took_s: float
    build: str  # the fingerprint of Tenure's build, or empty for a peer


@dataclass(frozen=True)
class Series:
    """A value for each round."""

    values: list[float]
    apart: bool = False

    @property
    def median(self) -> float | None:
        return statistics.median(self.values) if self.values else None


def as_line(run: Run) -> str:
    return json.dumps(dataclasses.asdict(run)) + "\n"


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.by_cell: dict[str, dict[int, Run]] = {}
        text = path.read_text() if path.exists() else ""
        *lines, cut_short = text.split("\n")
        for number, line in enumerate(lines, 1):
            try:
                fields = json.loads(line)
                fields["outcome"] = Outcome(**fields["outcome"])
                self._remember(Run(**fields))
            except (ValueError, TypeError, KeyError) as error:
                raise BenchError(f"{path}:{number} is not a result of this benchmark") from error
        if cut_short:  # the machine stopped during a write
            self._rewrite()

    def _remember(self, run: Run) -> None:
        self.by_cell.setdefault(run.cell, {})[run.round] = run

    def _rewrite(self) -> None:
        draft = self.path.with_suffix(".new")
        draft.write_text("".join(map(as_line, self.all_runs())))
        draft.replace(self.path)

    def add(self, run: Run) -> None:
        with open(self.path, "a") as file:
            file.write(as_line(run))
            file.flush()
            os.fsync(file.fileno())
        self._remember(run)

    def forget(self, cells: Iterable[Cell]) -> None:
        for cell in cells:
            self.by_cell.pop(cell.key, None)
        self._rewrite()

    def all_runs(self) -> list[Run]:
        return [run for rounds in self.by_cell.values() for run in rounds.values()]

    def runs(self, cell: Cell) -> dict[int, Run]:
        return self.by_cell.get(cell.key, {})

    def failure(self, cell: Cell) -> str | None:
        """One failed round means that the cell does not finish, and then it has no figures."""
        return next(filter(None, (run.outcome.failure for run in self.runs(cell).values())), None)

    def _having(self, cell: Cell, name: str) -> dict[int, Run]:
        if self.failure(cell):
            return {}
        return {number: run for number, run in self.runs(cell).items()
                if name in run.outcome.figures}

    def figures(self, cell: Cell, name: str) -> Series:
        return Series([run.outcome.figures[name] for run in self._having(cell, name).values()])

    def ratios(self, own: Cell, peer: Cell, name: str) -> Series:
        theirs = self._having(peer, name)
        pairs = [(run, theirs[number]) for number, run in self._having(own, name).items()
                 if number in theirs and theirs[number].outcome.figures[name] > 0]
        return Series([a.outcome.figures[name] / b.outcome.figures[name] for a, b in pairs],
                      any(abs(a.started - b.started) > APART_S for a, b in pairs))

    def expected_seconds(self, cell: Cell) -> float:
        return Series([run.took_s for run in self.runs(cell).values()]).median or cell.guess_s
