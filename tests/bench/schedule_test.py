"""The order of runs, the time limit and resuming, on a made-up clock."""
import contextlib
import io
import math

from driver.model import BenchError, Cell
from driver.results import TIMED_OUT, Outcome, Results, Run
from driver.schedule import run_rounds
from made_up import WithResults, cell

CELLS = [cell("a", "first"), cell("x", "second"), cell("b", "first"), cell("c", "first"),
         cell("y", "second"), cell("a", "first")]


class Schedule(WithResults):
    def sitting(self, rounds: int, limit_s: float = math.inf, **seconds: float) -> str:
        """Starts from what is on disk. Returns the names of the cells that were started."""
        self.results = Results(self.results.path)
        now, started = 0.0, ""

        def measure(of: Cell, number: int, allowed_s: float) -> Run:
            nonlocal now, started
            needed_s = seconds.get(of.contender, 1)
            now += min(needed_s, allowed_s)
            started += of.contender
            outcome = Outcome({}, TIMED_OUT) if needed_s > allowed_s else Outcome({"seconds": 1})
            return Run(of.key, number, outcome, now, needed_s, "")

        with contextlib.redirect_stderr(io.StringIO()):
            run_rounds(CELLS, rounds, self.results, measure, 20, limit_s, lambda: now)
        self.assertLessEqual(now, limit_s)
        return started

    def test_rounds_come_whole_and_contests_rotate(self) -> None:
        self.assertEqual(self.sitting(3), "abcxy" "bcayx" "cabxy")
        self.assertEqual(self.sitting(3), "")
        self.assertEqual(self.sitting(4), "abcyx")

    def test_the_limit_stops_between_contests(self) -> None:
        self.assertEqual(self.sitting(2, limit_s=7.5), "abcxy")
        self.assertEqual(self.sitting(2, limit_s=4.5), "bca")
        self.assertEqual(self.sitting(2), "yx")

    def test_a_contest_longer_than_the_limit_is_split(self) -> None:
        self.assertEqual(self.sitting(1, limit_s=2.5), "ab")
        self.assertEqual(self.sitting(1), "cxy")

    def test_the_last_time_replaces_the_guess(self) -> None:
        self.assertEqual(self.sitting(2, limit_s=20, a=10), "abcxy")

    def test_a_run_that_the_limit_cuts_short_is_no_result(self) -> None:
        self.assertEqual(self.sitting(1, limit_s=5, b=9), "ab")
        self.assertEqual(self.sitting(1, b=9), "bcxy")

    def test_a_run_that_times_out_is_a_result_and_is_not_repeated(self) -> None:
        self.assertEqual(self.sitting(2, b=30), "abcxy" "cayx")
        self.assertEqual(Results(self.results.path).failure(cell("b", "first")), TIMED_OUT)

    def test_forgotten_cells_run_again(self) -> None:
        self.sitting(2)
        self.results.forget([cell("x", "second")])
        self.assertEqual(self.sitting(2), "xx")

    def test_half_a_last_line_is_dropped(self) -> None:
        self.sitting(1)
        self.results.path.write_text(self.results.path.read_text()[:-20])
        self.assertEqual(self.sitting(1), "y")
        self.assertEqual(self.sitting(1), "")

    def test_a_foreign_file_is_refused(self) -> None:
        self.results.path.write_text('{"table": "G1"}\n')
        with self.assertRaisesRegex(BenchError, "results.jsonl:1 is not a result"):
            self.sitting(1)
