"""Cells and results for testing the driver's logic without running anything."""
import tempfile
import unittest
from pathlib import Path

from driver.model import Cell
from driver.results import Outcome, Results, Run


def cell(name: str, contest: str = "contest", guess_s: float = 1) -> Cell:
    return Cell(contest, name, name, (), guess_s)


class WithResults(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.results = Results(self.folder / "results.jsonl")

    def save(self, of: Cell, *rounds: float | str, started: float = 0,
             peak_mb: float = 100) -> Cell:
        """Each round is its seconds, or why it did not finish."""
        for number, value in enumerate(rounds):
            outcome = (Outcome({}, value) if isinstance(value, str)
                       else Outcome({"seconds": value, "peak_mb": peak_mb}))
            self.results.add(Run(of.key, number, outcome, started, 1, ""))
        return of
