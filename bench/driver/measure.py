"""Runs one cell, and turns what it printed and logged into figures."""
import json
import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

from .logs import log_figures, repeat_log
from .model import Cell, Figures
from .programs import WITH_TENURE, Programs, installed
from .results import FAILED, OUT_OF_MEMORY, TIMED_OUT, WRONG_CHECKSUM, Outcome, Run

# Variables that would give one side flags that the results do not show.
TUNING = re.compile(r"TENURE_OPTIONS|_?JAVA_(TOOL_)?OPTIONS|JDK_JAVA_OPTIONS|"
                    r"GO(GC|MEMLIMIT|MAXPROCS|DEBUG)|(GC|MIMALLOC)_.*")
NO_MEMORY = re.compile(r"OutOfMemoryError|out of memory", re.IGNORECASE)


class DidNotFinish(Exception):
    def __init__(self, failure: str, detail: str) -> None:
        super().__init__(failure)
        self.outcome = Outcome({}, failure, detail)


def execute(command: list[str], folder: Path, deadline: float) -> str:
    """Returns its standard output. Nothing that it started outlives it."""
    environment = {name: value for name, value in os.environ.items() if not TUNING.fullmatch(name)}
    allowed_s = max(0.0, deadline - time.monotonic())
    with subprocess.Popen(command, cwd=folder, env={**environment, "LC_ALL": "C"}, process_group=0,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True, errors="replace") as process:
        try:
            output, errors = process.communicate(timeout=allowed_s)
        except subprocess.TimeoutExpired:
            raise DidNotFinish(TIMED_OUT, f"It had {allowed_s:.0f} s.") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        said = (errors.strip() or output.strip()).partition("\n")[0][:200]
        raise DidNotFinish(OUT_OF_MEMORY if NO_MEMORY.search(errors + output) else FAILED,
                           f"Exit status {process.returncode}. {said}".strip())
    return output


def printed_figures(cell: Cell, output: str) -> Figures:
    """A program prints an object of JSON, which a JVM's warnings may stand before or after."""
    try:
        printed: dict[str, Any] = json.loads(
            [line for line in output.splitlines() if line.startswith("{")][-1])
    except (IndexError, ValueError):
        raise DidNotFinish(FAILED, "It printed no result.") from None
    if cell.workload and printed.get("checksum") != cell.workload.checksum:
        raise DidNotFinish(WRONG_CHECKSUM, f"It gave {printed.get('checksum')}.")
    return {name: value for name, value in printed.items() if type(value) in (int, float)}


def derived_figures(cell: Cell, figures: Figures) -> Figures:
    derived = {}
    if cell.heap_mb:
        derived["of_memory_limit"] = figures["peak_mb"] / (1.1 * cell.heap_mb + 4)
    if cell.workload:
        derived["of_live_data"] = max(figures["peak_mb"] - 16, 1) / cell.workload.live_mb
    for kind in (name.removesuffix("_work_ms") for name in figures if name.endswith("_work_ms")):
        serial_ms, work_ms = figures[f"{kind}_serial_ms"], figures[f"{kind}_work_ms"]
        derived |= {f"{kind}_on_{cores}_ms": serial_ms + work_ms / cores for cores in (16, 64)}
    return derived


class Meter:
    def __init__(self, programs: Programs, scratch: Path, warm_ups: int) -> None:
        self.programs, self.scratch, self.warm_ups = programs, scratch, warm_ups
        self.build = programs.tenure_fingerprint()

    def __call__(self, cell: Cell, number: int, allowed_s: float) -> Run:
        started, start = time.time(), time.monotonic()
        try:
            for _ in range(self.warm_ups + 1):
                outcome = Outcome(self._figures(cell, start + allowed_s))
        except DidNotFinish as error:
            outcome = error.outcome
        return Run(cell.key, number, outcome, started, time.monotonic() - start,
                   self.build if cell.program in WITH_TENURE else "")

    def _figures(self, cell: Cell, deadline: float) -> Figures:
        log, peak = self.scratch / "gc.log", self.scratch / "peak"
        program, arguments = self.programs.command(cell.program), list(cell.arguments)
        if cell.reads_log:
            log.unlink(missing_ok=True)
            flag = "-Xloggc:" if "-XX:+PrintGCDetails" in arguments else "-Xlog:gc:file="
            arguments.insert(1, flag + log.name)  # after `run`, and before a JVM's class
        if cell.large_log:
            arguments.append(str(self._large_log(*cell.large_log)))
        command = program + arguments

        # A child's peak starts at its parent's, so the parent must be smaller than Python is.
        output = execute([installed("time"), "-f", "%M", "-o", str(peak), *command], self.scratch,
                         deadline)
        figures = {"peak_mb": int(peak.read_text()) / 1024}
        if cell.timed_runs:
            figures["run_ms"] = self._median_ms(command, cell.timed_runs, deadline)
        else:
            figures |= printed_figures(cell, output)
        if cell.reads_log:
            analyze = [*self.programs.command("tenure"), "analyze", str(log), "--csv", "-"]
            figures |= log_figures(execute(analyze, self.scratch, deadline).splitlines())
        return figures | derived_figures(cell, figures)

    def _median_ms(self, command: list[str], runs: int, deadline: float) -> float:
        times = self.scratch / "times.json"
        # The output goes to a pipe, since grep stops early on /dev/null.
        execute([installed("hyperfine"), "--shell=none", "--style=none", "--output=pipe",
                 f"--warmup={runs // 10}", f"--runs={runs}", f"--export-json={times}",
                 shlex.join(command)], self.scratch, deadline)
        return 1000 * float(json.loads(times.read_text())["results"][0]["median"])

    def _large_log(self, sample: str, megabytes: int) -> Path:
        path = self.scratch / Path(sample).name
        if not path.exists():
            with open(path, "w") as out:
                repeat_log(Path(sample).read_text(), megabytes * 1_000_000, out)
        return path
