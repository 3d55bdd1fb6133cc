"""The command line: selects cells, runs them and reports."""
import argparse
import math
import os
import platform
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from .contenders import COLLECTORS, CONTENDERS
from .measure import Meter
from .model import PROJECT, BenchError, Cell, Suite, Workload, read_workloads
from .part_suites import part_suites
from .plot import plot
from .programs import Programs
from .report import markdown_table, report
from .results import WRONG_CHECKSUM, Results
from .schedule import cost_seconds, heats, run_rounds, unique
from .targets import QUICK, all_targets
from .verdicts import Target, judge
from .workload_suites import workload_suites

QUICK_LIMIT_S = 285


@dataclass(frozen=True)
class Catalogue:
    workloads: dict[str, Workload]
    suites: list[Suite]
    targets: list[Target]

    @staticmethod
    def of(size: str) -> "Catalogue":
        workloads = read_workloads(size)
        suites = workload_suites(workloads) + part_suites(size)
        return Catalogue(workloads, suites, all_targets(workloads, suites))

    @property
    def cells(self) -> list[Cell]:
        return unique(cell for suite in self.suites for cell in suite.cells)


def names(text: str) -> list[str]:
    return text.split(",")


def at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number, at least {least}")
        return int(text)
    return parse


def duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([smh]?)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a time such as 90, 90s, 5m or 1h")
    return float(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1)


def parse_options(arguments: list[str]) -> argparse.Namespace:
    catalogue = Catalogue.of("standard")
    parser = argparse.ArgumentParser(
        prog="bench/run.py", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Runs the benchmark in alternating rounds, resuming where it stopped, and\n"
                    'checks its targets. Or: make bench BENCH="OPTIONS". A LIST has commas.',
        epilog="suites:\n" + "\n".join(f"  {s.name:13} {s.summary}" for s in catalogue.suites))
    add = parser.add_argument
    add("--quick", action="store_true", help="one round for the main targets, in under 5 minutes")
    add("--targets", type=names, metavar="LIST",
        help="only the runs that these need: all, speed, latency, or any name that --plan shows")
    add("--suites", type=names, metavar="LIST", help="of those below")
    add("--workloads", type=names, metavar="LIST", help="of " + " ".join(catalogue.workloads))
    add("--contenders", type=names, metavar="LIST",
        help=f"of {' '.join(CONTENDERS)}; tenure is the first four")
    add("--rounds", type=at_least(1), metavar="N", help="(default: 5)")
    add("--time-limit", type=duration, metavar="TIME", help="stop by then, such as 90s or 5m")
    add("--timeout", type=duration, default=90.0, metavar="TIME",
        help="a longer run did not finish (default: 90s)")
    add("--warm-ups", type=at_least(0), default=0, metavar="N",
        help="runs that are discarded before each one that counts (default: 0)")
    add("--size", choices=["standard", "small"], default="standard",
        help="small only shows that everything runs")
    add("--build", type=Path, default=PROJECT / "build", metavar="FOLDER",
        help="a build with TENURE_TOOL and TENURE_BENCH (default: build)")
    add("--out", type=Path, metavar="FOLDER",
        help="for the results (default: one for each build of Tenure, in BUILD/bench/results)")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--redo", action="store_true", help="first forget what is saved of the selection")
    instead("--plan", action="store_true", help="run nothing, and estimate what a round costs")
    instead("--report", action="store_true", help="run nothing, and report what is saved")

    options = parser.parse_args(arguments)
    options.rounds = options.rounds or (1 if options.quick else 5)
    if options.time_limit is None:
        options.time_limit = QUICK_LIMIT_S if options.quick else math.inf
    if options.quick and not options.targets and not options.suites:
        options.targets = list(QUICK)
    return options


def check_names(option: str, given: Iterable[str], known: Iterable[str]) -> None:
    known = list(dict.fromkeys(known))
    for name in given:
        if name not in known:
            raise BenchError(f"--{option}: '{name}' is not one of: {' '.join(known)}")


def targets_named(name: str, targets: list[Target]) -> list[Target]:
    chosen = [t for t in targets if name == "all" or f"{t.name}.".startswith(f"{name}.")]
    if not chosen:
        raise BenchError(f"--targets: there is no target '{name}'; --plan lists them")
    return chosen


def select(catalogue: Catalogue, options: argparse.Namespace) -> list[Cell]:
    """The cells that every given list admits, in the order of --targets or else --suites."""
    suites = {suite.name: suite for suite in catalogue.suites}
    check_names("suites", options.suites or [], suites)
    check_names("workloads", options.workloads or [], catalogue.workloads)
    check_names("contenders", options.contenders or [],
                ["tenure", *(cell.contender for cell in catalogue.cells)])

    cells = [cell for name in options.suites or suites for cell in suites[name].cells]
    if options.targets:
        in_suites = set(cells)
        cells = [cell for name in options.targets
                 for target in targets_named(name, catalogue.targets)
                 for cell in target.cells if cell in in_suites]
    if options.workloads:
        cells = [c for c in cells if c.workload and c.workload.name in options.workloads]
    if options.contenders:
        wanted = {*options.contenders, *(COLLECTORS if "tenure" in options.contenders else ())}
        cells = [cell for cell in cells if cell.contender in wanted]
    if not cells:
        raise BenchError("no run is in all of the given lists")
    return unique(cells)


def plan_text(catalogue: Catalogue, cells: list[Cell], rounds: int, results: Results) -> str:
    selected = set(cells)

    def costs(heading: str, groups: dict[str, list[Cell]]) -> str:
        chosen = {name: selected.intersection(group) for name, group in groups.items()}
        return markdown_table([heading, "Runs", "Seconds a round"],
                              ([name, str(len(group)), f"{cost_seconds(group, results):.0f}"]
                               for name, group in chosen.items() if group))

    families = sorted({name for target in catalogue.targets
                       for name in (target.name.partition(".")[0], target.name)})
    by_target = {name: [cell for t in targets_named(name, catalogue.targets) for cell in t.cells]
                 for name in families}
    return "\n\n".join([
        costs("Target", {name: group for name, group in by_target.items()
                         if selected.issuperset(group)}),
        costs("Suite", {suite.name: suite.cells for suite in catalogue.suites}),
        f"Lines share runs. A round is {len(cells)} runs, in about "
        f"{cost_seconds(cells, results):.0f} s. {left_text(cells, rounds, results)}"])


def left_text(cells: list[Cell], rounds: int, results: Results) -> str:
    left = [cell for _, heat in heats(cells, rounds, results) for cell in heat]
    if not left:
        return "No run is left."
    return f"Runs left: {len(left)}, in about {cost_seconds(left, results):.0f} s."


def conditions(options: argparse.Namespace) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (f"Size {options.size}, with {options.warm_ups} warm-up runs, on "
            f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}.")


def check_comparable(out: Path, now: str, results: Results, build: str) -> None:
    """A folder holds one experiment: one machine, one method and one build of Tenure."""
    saved = out / "conditions.txt"
    if results.all_runs() and saved.exists() and saved.read_text() != now:
        raise BenchError(f"{out} has results of other conditions; give another --out.\n"
                         f"  then: {saved.read_text()}\n  now:  {now}")
    if any(run.build not in ("", build) for run in results.all_runs()):
        raise BenchError(f"{out} has results of another build of Tenure. Give another --out, or "
                         "--redo with a selection that has them all.")
    saved.write_text(now)


def measure(cells: list[Cell], options: argparse.Namespace, programs: Programs,
            results: Results) -> None:
    for _, heat in heats(cells, options.rounds, results):
        for cell in heat:
            programs.command(cell.program)
    print(left_text(cells, options.rounds, results), file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="tenure-bench-") as scratch:
        try:
            run_rounds(cells, options.rounds, results,
                       Meter(programs, Path(scratch), options.warm_ups),
                       options.timeout * (1 + options.warm_ups), options.time_limit)
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)


def publish(catalogue: Catalogue, out: Path, results: Results) -> None:
    text = report((out / "conditions.txt").read_text(), catalogue.suites,
                  [judge(target, results) for target in catalogue.targets], results)
    (out / "report.md").write_text(text)
    print(text, end="", flush=True)
    try:
        plot(list(catalogue.workloads.values()), results, out / "time-memory.svg")
    except ImportError as error:
        raise BenchError(f"there is no plot, since {sys.executable} lacks {error.name}") from error


def benchmark(options: argparse.Namespace) -> int:
    catalogue = Catalogue.of(options.size)
    cells = select(catalogue, options)
    programs = Programs(options.build.resolve())
    out: Path = options.out or (
        programs.build / "bench/results" / f"{options.size}-{programs.tenure_fingerprint()}")
    results = Results(out / "results.jsonl")
    if options.plan:
        print(plan_text(catalogue, cells, options.rounds, results))
        return 0
    if options.report and not results.all_runs():
        raise BenchError(f"there are no results in {out}")
    if not options.report:
        out.mkdir(parents=True, exist_ok=True)
        if options.redo:
            results.forget(cells)
        check_comparable(out, conditions(options), results, programs.tenure_fingerprint())
        measure(cells, options, programs, results)
    publish(catalogue, out, results)
    print(f"The results are in {out}. {left_text(cells, options.rounds, results)}", file=sys.stderr)
    return int(any(run.outcome.failure == WRONG_CHECKSUM for run in results.all_runs()))


def main(arguments: list[str]) -> int:
    options = parse_options(arguments)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return benchmark(options)
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
