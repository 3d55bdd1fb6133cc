"""A target is met only by figures that meet it."""
from dataclasses import replace

from driver.model import Row
from driver.results import FAILED, OUT_OF_MEMORY, TIMED_OUT, WRONG_CHECKSUM
from driver.verdicts import MET, MISSED, NOT_MEASURED, Target, judge
from made_up import WithResults, cell

MEAN = Target("mean", "", [], "seconds", "mean <=", 0.5)
EACH = Target("each", "", [], "seconds", "each <", 1)


class Verdicts(WithResults):
    def row(self, label: str, own: list[float | str], *peers: list[float | str]) -> Row:
        return Row(label, self.save(cell("own", label), *own),
                   tuple(self.save(cell(f"peer{i}", label), *peer) for i, peer in enumerate(peers)))

    def check(self, target: Target, rows: list[Row], status: str, value: float | None) -> None:
        verdict = judge(replace(target, rows=rows), self.results)
        self.assertEqual((verdict.status, verdict.value and round(verdict.value, 6)),
                         (status, value))

    def test_a_ratio_is_the_median_of_the_rounds_ratios(self) -> None:
        # The ratio of the medians would be 0.75.
        self.check(MEAN, [self.row("a", [1, 3, 8], [4, 6, 1])], MET, 0.5)

    def test_only_rounds_that_both_sides_ran_count(self) -> None:
        self.check(MEAN, [self.row("a", [3, 1, 1], [4])], MISSED, 0.75)

    def test_the_mean_is_geometric_and_each_is_the_worst(self) -> None:
        rows = [self.row("a", [1], [10]), self.row("b", [16], [10])]
        self.check(MEAN, rows, MET, 0.4)
        self.check(EACH, rows, MISSED, 1.6)

    def test_a_tie_is_not_ahead(self) -> None:
        self.check(EACH, [self.row("a", [2], [2])], MISSED, 1)

    def test_a_lower_limit_takes_the_least_figure(self) -> None:
        at_least = replace(EACH, rule="each >=", limit=99)
        self.check(at_least, [self.row("a", [99])], MET, 99)
        self.check(at_least, [self.row("b", [100]), self.row("c", [98])], MISSED, 98)

    def test_the_fastest_peer_that_finishes_counts(self) -> None:
        row = self.row("a", [3], [12], [4], [1, OUT_OF_MEMORY], [TIMED_OUT])
        self.check(EACH, [row], MET, 0.75)

    def test_finishing_alone_is_a_win_without_a_ratio(self) -> None:
        alone = self.row("a", [9], [OUT_OF_MEMORY])
        self.check(MEAN, [alone, self.row("b", [1], [4])], MET, 0.25)
        self.check(MEAN, [alone], NOT_MEASURED, None)

    def test_a_broken_peer_is_no_win(self) -> None:
        for failure in (FAILED, WRONG_CHECKSUM):
            self.check(EACH, [self.row(failure, [1], [4], [failure])], NOT_MEASURED, 0.25)

    def test_a_failure_of_tenure_as_the_other_side_is_a_miss(self) -> None:
        own = self.save(cell("tenure"), 1)
        other = self.save(replace(own, arguments=("-flag",)), OUT_OF_MEMORY)
        self.check(EACH, [Row("a", own, (other,))], MISSED, None)

    def test_one_unfinished_round_misses(self) -> None:
        rows = [self.row("a", [1, TIMED_OUT], [9, 9]), self.row("b", [1], [10])]
        self.check(MEAN, rows, MISSED, 0.1)

    def test_what_is_lacking_is_never_met(self) -> None:
        good, bad = self.row("good", [1], [10]), self.row("bad", [20], [10])
        for lacking in (self.row("own", [], [1]), self.row("peer", [1], []),
                        self.row("one peer", [1], [10], [])):
            self.check(EACH, [good, lacking], NOT_MEASURED, 0.1)
            self.check(MEAN, [good, lacking], NOT_MEASURED, 0.1)
            self.check(EACH, [bad, lacking], MISSED, 2)
        self.check(MEAN, [bad, self.row("none", [], [])], NOT_MEASURED, 2)
        self.check(replace(EACH, metric="p999_ms"), [good], NOT_MEASURED, None)

    def test_a_rise_beyond_noise_shows_in_every_round(self) -> None:
        best = replace(EACH, over_rounds=min)
        self.check(best, [self.row("a", [3, 1, 3], [2, 2, 2])], MET, 0.5)
        self.check(best, [self.row("b", [3, 4, 3], [2, 2, 2])], MISSED, 1.5)
