"""The catalogue, selecting from it, and the whole command on the peers that are in C."""
import contextlib
import io
import os

from driver.command import Catalogue, main, parse_options, select
from driver.model import Cell
from driver.report import HEADINGS
from driver.results import Results
from made_up import WithResults

CATALOGUE = Catalogue.of("standard")


def selected(options: str) -> list[Cell]:
    return select(CATALOGUE, parse_options(options.split()))


class Command(WithResults):
    def bench(self, options: str, status: int = 0) -> str:
        said = io.StringIO()
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            self.assertEqual(main(["--size=small", f"--build={os.environ['TENURE_BUILD']}",
                                   f"--out={self.folder}", *options.split()]), status,
                             said.getvalue())
        return said.getvalue()

    def test_a_full_run_measures_every_target(self) -> None:
        cells = set(CATALOGUE.cells)
        for target in CATALOGUE.targets:
            self.assertTrue(target.rows, target.name)
            self.assertLessEqual(set(target.cells), cells, target.name)
        self.assertEqual(len({t.name for t in CATALOGUE.targets}), len(CATALOGUE.targets))

    def test_cells_that_differ_are_saved_apart(self) -> None:
        cells = {cell for suite in CATALOGUE.suites for cell in suite.cells}
        self.assertEqual(len({cell.key for cell in cells}), len(cells))

    def test_every_column_has_a_heading(self) -> None:
        self.assertLessEqual({metric for suite in CATALOGUE.suites for table in suite.tables
                              for metric in table.metrics}, set(HEADINGS))

    def test_heaps(self) -> None:
        cells = selected("--suites default,1.5x,2x,3x --workloads trees --contenders g1,jdk-zgc")
        self.assertEqual([[word for word in cell.arguments if word.startswith("-Xm")]
                          for cell in cells],
                         [[], []] + [[f"-Xms{mb}m", f"-Xmx{mb}m"]
                                     for mb in (192, 192, 256, 256, 384, 384)])

    def test_selection(self) -> None:
        self.assertEqual([(cell.contest, cell.contender) for cell in selected(
            "--targets latency.go,speed.mimalloc --workloads server,queue,graph")],
            [("server, no flags", "g1"), ("server, no flags", "go"),
             ("queue, 3x", "g1"), ("queue, 3x", "mimalloc")])
        self.assertEqual([cell.contender for cell in selected("--suites full --contenders tenure")],
                         ["serial"])
        self.assertEqual({cell.contest for cell in selected("--targets speed --suites 2x")},
                         {f"{name}, 2x" for name in CATALOGUE.workloads if name != "server"})

    def test_bad_usage_is_named(self) -> None:
        for option in ("suites", "workloads", "contenders", "targets"):
            self.assertRegex(self.bench(f"--{option} spee", 2), f"--{option}: .*'spee'")
        self.assertIn("no run", self.bench("--suites floors --workloads trees", 2))
        self.assertIn("no results", self.bench("--report", 2))

    def test_the_peers_in_c_give_every_checksum(self) -> None:
        self.bench("--suites 3x --contenders boehm,mimalloc --rounds 1 --timeout 500")
        runs = Results(self.results.path).all_runs()
        self.assertEqual([run.outcome.failure for run in runs], [None] * 21)

    def test_resuming(self) -> None:
        words = "--suites 3x --workloads words --contenders g1,boehm --timeout 500"
        self.assertIn("Runs left: 10,", self.bench(f"{words} --plan"))
        self.assertEqual(self.bench(f"{words} --rounds 1").count("round 1, "), 2)
        said = self.bench(f"{words} --rounds 2")
        self.assertEqual((said.count("round 1, "), said.count("round 2, ")), (0, 2))
        self.assertIn("Rounds: 2.", (self.folder / "report.md").read_text())
        self.assertTrue((self.folder / "time-memory.svg").exists())

        self.assertIn("other conditions", self.bench(f"{words} --warm-ups 1", 2))
        saved = self.results.path.read_text()
        build = max(run.build for run in Results(self.results.path).all_runs())
        self.results.path.write_text(saved.replace(build, "older"))
        self.assertIn("another build", self.bench(words, 2))
        said = self.bench(f"{words} --contenders g1 --rounds 1 --redo")
        self.assertEqual(said.count("round 1, "), 1)
