"""The order of the runs, resuming, and stopping in time."""
import sys
import time
from collections.abc import Callable, Iterable, Iterator

from .model import Cell
from .results import TIMED_OUT, Results, Run

# Runs a cell as that round, for at most so many seconds.
Measure = Callable[[Cell, int, float], Run]


def unique(cells: Iterable[Cell]) -> list[Cell]:
    return list({cell.key: cell for cell in cells}.values())


def heats(cells: Iterable[Cell], rounds: int, results: Results) -> Iterator[tuple[int, list[Cell]]]:
    """What is left of each contest in each round. A round ends before the next begins, and a
    contest's order rotates, so that a change in the machine's speed falls on all alike."""
    contests: dict[str, list[Cell]] = {}
    for cell in unique(cells):
        contests.setdefault(cell.contest, []).append(cell)
    for number in range(rounds):
        for entrants in contests.values():
            first = number % len(entrants)
            left = [cell for cell in entrants[first:] + entrants[:first]
                    if number not in results.runs(cell) and not results.failure(cell)]
            if left:
                yield number, left


def cost_seconds(cells: Iterable[Cell], results: Results) -> float:
    return sum(map(results.expected_seconds, cells))


def describe(run: Run) -> str:
    figures = run.outcome.figures
    if run.outcome.failure:
        return f"did not finish: {run.outcome.failure}. {run.outcome.detail}"
    time_text = f"{figures['seconds']:.2f} s, " if "seconds" in figures else ""
    return f"{time_text}{figures.get('peak_mb', 0):.0f} MB"


def run_rounds(cells: list[Cell], rounds: int, results: Results, measure: Measure, timeout_s: float,
               limit_s: float, clock: Callable[[], float] = time.monotonic) -> None:
    """Stops rather than split a heat, unless the first is too long by itself. A run that the limit
    cuts short is not a result."""
    deadline = clock() + limit_s
    has_run = False
    for number, heat in heats(cells, rounds, results):
        if has_run and clock() + cost_seconds(heat, results) > deadline:
            return
        for cell in heat:
            left_s = deadline - clock()
            if left_s <= (results.expected_seconds(cell) if has_run else 0):
                return
            run = measure(cell, number, min(timeout_s, left_s))
            if run.outcome.failure == TIMED_OUT and left_s < timeout_s:
                print(f"The time limit cut this short: {cell.key}", file=sys.stderr)
                return
            results.add(run)
            has_run = True
            print(f"round {number + 1}, {cell.contest}, {cell.contender}: {describe(run)}",
                  file=sys.stderr)
