"""What becomes of a program's output, its failures and its log."""
import io
import os
import subprocess
from dataclasses import replace
from pathlib import Path
from unittest import mock

from driver.contenders import OWN_HEAP, run
from driver.logs import log_figures, repeat_log
from driver.measure import Meter, derived_figures
from driver.model import PROJECT, Cell, read_workloads
from driver.programs import Programs
from driver.results import FAILED, OUT_OF_MEMORY, TIMED_OUT, WRONG_CHECKSUM, Outcome
from made_up import WithResults

BUILD = Path(os.environ["TENURE_BUILD"])
SMALL = read_workloads("small")


class Measure(WithResults):
    def outcome(self, cell: Cell, allowed_s: float = 500) -> Outcome:
        programs = Programs(BUILD)
        programs.commands["sh"] = ["sh", "-c"]
        return Meter(programs, self.folder, warm_ups=0)(cell, 0, allowed_s).outcome

    def of_script(self, script: str, allowed_s: float = 500) -> Outcome:
        return self.outcome(Cell("", "", "sh", (script,), 1), allowed_s)

    def test_figures_are_found_among_warnings(self) -> None:
        figures = self.of_script("""echo a; echo '{"ms": 2, "on": true}'; echo b""").figures
        self.assertEqual((figures["ms"], set(figures)), (2, {"ms", "peak_mb"}))

    def test_peak_memory_is_not_the_drivers(self) -> None:
        self.assertLess(self.of_script("echo {}").figures["peak_mb"], 6)

    def test_tuning_in_the_environment_is_removed(self) -> None:
        with mock.patch.dict(os.environ, TENURE_OPTIONS="1", GOGC="1", JAVA_TOOL_OPTIONS="1"):
            outcome = self.of_script('echo "{\\"n\\": 7$TENURE_OPTIONS$GOGC$JAVA_TOOL_OPTIONS}"')
        self.assertEqual(outcome.figures["n"], 7)

    def test_failures_are_results(self) -> None:
        self.assertEqual(self.of_script("echo no >&2; exit 3"),
                         Outcome({}, FAILED, "Exit status 3. no"))
        self.assertEqual(self.of_script("echo {}; kill -KILL $$").failure, FAILED)
        self.assertEqual(self.of_script("echo {").failure, FAILED)
        self.assertEqual(self.of_script("true").failure, FAILED)
        queue = SMALL["queue"]
        self.assertEqual(self.outcome(run("g1", replace(queue, heap_mb=4), OWN_HEAP)).failure,
                         OUT_OF_MEMORY)
        self.assertEqual(self.outcome(run("g1", replace(queue, checksum="0"), OWN_HEAP)).failure,
                         WRONG_CHECKSUM)

    def test_a_timeout_ends_the_program_and_its_children(self) -> None:
        self.assertEqual(self.of_script("flock lock sleep 600", allowed_s=0.5).failure, TIMED_OUT)
        subprocess.run(["flock", "--wait", "300", self.folder / "lock", "true"], check=True)

    def test_a_log_is_read_through_the_analyzer(self) -> None:
        figures = self.outcome(run("serial", SMALL["queue"], OWN_HEAP, reads_log=True)).figures
        self.assertGreater(figures["full_ms"], 0)
        self.assertLessEqual(figures["percent_within_2_ms"], figures["percent_within_20_ms"])

    def test_log_figures(self) -> None:
        self.assertEqual(log_figures([
            "type,kind,name,duration_ms,main_phase,main_phase_ms",
            "pause,young,,2,,", "concurrent,,mark,500,,", "pause,full,,30,,",
            "pause,remark,CMS Final Remark,12,Rescan (parallel),9",
            "pause,remark,CMS Final Remark,5,weak refs processing,4"]),
            {"full_ms": 30, "rescan_ms": 7, "percent_within_2_ms": 25, "percent_within_10_ms": 50,
             "percent_within_20_ms": 75})
        self.assertEqual(log_figures(["type"]), {})

    def test_derived_figures(self) -> None:
        cell = run("g1", replace(SMALL["queue"], heap_mb=60, live_mb=10), OWN_HEAP)
        self.assertEqual(
            derived_figures(cell, {"peak_mb": 35, "full_serial_ms": 1, "full_work_ms": 64}),
            {"of_memory_limit": 0.5, "of_live_data": 1.9, "full_on_16_ms": 5, "full_on_64_ms": 2})

    def test_a_repeated_log_is_one_run(self) -> None:
        for name in ("g1-all", "jdk25-g1-gc-star"):
            sample, log = (PROJECT / f"tests/analyze/logs/{name}.log").read_text(), io.StringIO()
            repeat_log(sample, 3 * len(sample), log)
            self.assertGreaterEqual(len(log.getvalue()), 3 * len(sample))
            events = subprocess.run([BUILD / "tenure", "analyze", "-", "--csv", "-"], check=True,
                                    input=log.getvalue(), capture_output=True, text=True).stdout
            self.assertEqual({line.split(",")[0] for line in events.splitlines()}, {"run", "1"})
            self.assertNotIn("unreadable", events)
