"""The tables and the plot, on figures whose ratios are known."""
from xml.etree import ElementTree

from driver.command import Catalogue
from driver.contenders import NO_FLAGS, run
from driver.plot import plot, points
from driver.report import report
from driver.results import OUT_OF_MEMORY
from driver.verdicts import judge
from made_up import WithResults

CATALOGUE = Catalogue.of("standard")
TREES, QUEUE = CATALOGUE.workloads["trees"], CATALOGUE.workloads["queue"]


class Report(WithResults):
    def setUp(self) -> None:
        super().setUp()
        self.save(run("g1", TREES, "3x"), 1, 3, 2, peak_mb=300)
        self.save(run("jdk-g1", TREES, "3x"), 4, 6, 1, peak_mb=400)
        self.save(run("g1", QUEUE, "3x"), 8, peak_mb=600)
        self.save(run("jdk-g1", QUEUE, "3x"), 1, peak_mb=800)
        self.save(run("jdk-zgc", TREES, "3x"), OUT_OF_MEMORY)

    def text(self) -> str:
        return report("", CATALOGUE.suites, [judge(t, self.results) for t in CATALOGUE.targets],
                      self.results)

    def test_tables(self) -> None:
        lines = self.text().splitlines()
        for line in ("|  | trees | queue | Time | Memory |",
                     "| G1 | 2.00 / 300 | 8.00 / 600 | **2.00** (2 of 10) | **0.75** (2 of 10) |",
                     "| JDK 25 ZGC | did not finish |  | n/a | n/a |",
                     "| trees | **0.50** (0.25 to 2.00); 2.00 / 4.00 | n/a / n/a | "
                     "**0.75** (0.75 to 0.75); 300 / 400 |",
                     "| Geometric mean | **2.00** (2 of 10) | n/a | **0.75** (2 of 10) |",
                     "Missed: `speed.hotspot.each`, `six.hotspot.g1.each`."):
            self.assertIn(line, lines)
        self.assertEqual([line for line in lines if line.startswith("## Suite")], ["## Suite `3x`"])
        self.assertRegex(self.text(), r"\nNot measured: `speed.hotspot.six`, .*`floors.fill`\.\n")

    def test_sides_that_did_not_alternate_are_marked(self) -> None:
        self.assertNotIn("†", self.text())
        self.save(run("g1", QUEUE, "3x"), 8, started=3600)
        self.assertIn("| queue | **8.00**†;", self.text())
        self.assertIn("| at most 0.8 | 8.00† |", self.text())

    def test_plot(self) -> None:
        self.save(run("g1", TREES, "2x"), 5, peak_mb=200)
        self.assertEqual(points("g1", TREES, ["1.5x", "2x", "3x", NO_FLAGS], self.results),
                         [(200, 5), (300, 2)])
        path = self.folder / "plot.svg"
        self.assertFalse(plot([CATALOGUE.workloads["splay"]], self.results, path))
        self.assertTrue(plot(list(CATALOGUE.workloads.values()), self.results, path))
        words = set(ElementTree.parse(path).getroot().itertext())
        self.assertLessEqual({"trees", "queue", "G1", "JDK 25 G1"}, words)
        self.assertFalse({"splay", "JDK 25 ZGC"} & words)
