"""The results and the verdicts, as Markdown."""
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence

from .contenders import CONTENDERS
from .logs import GOALS_MS
from .model import Cell, Matrix, Row, Suite, Table
from .results import APART_S, Results, Series
from .verdicts import MET, MISSED, NOT_MEASURED, Verdict

HEADINGS = {
    "seconds": "Time (s)", "cpu_seconds": "CPU (s)", "ms": "Time (ms)", "run_ms": "Time (ms)",
    "max_stall_ms": "Longest stall (ms)", "peak_mb": "Peak memory (MB)",
    "final_mb": "Memory at the end (MB)", "p50_ms": "p50 (ms)", "p99_ms": "p99 (ms)",
    "p999_ms": "p99.9 (ms)", "young_ms": "Median young pause (ms)",
    "full_ms": "Median full pause (ms)", "remark_ms": "Median remark (ms)",
    "rescan_ms": "Median rescan (ms)", "collector_ms": "Collector's time (ms)",
    "serial_ms": "Serial (ms)", "work_ms": "Work (ms)", "serial_percent": "Serial share (%)",
    "balance": "Balance", "on_16_ms": "Predicted on 16 cores (ms)", "on_64_ms": "On 64 (ms)",
    "locks_per_mb_allocated": "For each MB allocated", "locks_per_mb_copied": "For each MB copied",
    "locks_per_call": "For each call", "bare_switch_ns": "Bare switch (ns)",
    "switch_ns": "Added by Tenure (ns)", "deep_switch_ns": "With 10,000 frames (ns)",
    "young_ms_parked": "Beside the fibers (ms)", "bytes_per_fiber": "Bytes for each",
    "left": "Not freed",
    **{f"percent_within_{ms}_ms": f"Pauses within {ms} ms (%)" for ms in GOALS_MS}}
RULES = {"mean <=": "mean at most", "each <=": "at most", "each <": "under", "each >=": "at least"}
DID_NOT_FINISH, NO_FIGURE, APART = "did not finish", "n/a", "†"


def number(value: float | None) -> str:
    if value is None:
        return NO_FIGURE
    places = 0 if value >= 100 or value == 0 else 1 if value >= 10 else 2 if value >= 0.1 else 3
    return f"{value:.{places}f}"


def markdown_table(headings: Sequence[str], lines: Iterable[Sequence[str]],
                   text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(headings) - text_columns)
    return "\n".join(f"| {' | '.join(line)} |" for line in (headings, rule, *lines))


def mean_text(ratios: Sequence[Series], expected: int) -> str:
    """The geometric mean of the medians, which says so if it lacks some."""
    medians = [series.median for series in ratios if series.median]
    if not medians:
        return NO_FIGURE
    mark = APART if any(series.apart for series in ratios) else ""
    partial = f" ({len(medians)} of {expected})" if len(medians) < expected else ""
    return f"**{number(statistics.geometric_mean(medians))}**{mark}{partial}"


def median_text(cell: Cell, name: str, results: Results) -> str:
    return DID_NOT_FINISH if results.failure(cell) else number(results.figures(cell, name).median)


def entry_text(row: Row, metric: str, results: Results) -> str:
    name = row.figure_name(metric)
    medians = " / ".join(median_text(cell, name, results) for cell in row.cells)
    if not row.peers or metric.startswith("percent_"):
        return medians
    ratios = results.ratios(row.own, row.peers[0], name)
    if not ratios.values:
        return medians
    spread = f" ({number(min(ratios.values))} to {number(max(ratios.values))})"
    return (f"**{number(ratios.median)}**{APART if ratios.apart else ''}"
            f"{spread if len(ratios.values) > 1 else ''}; {medians}")


def table_text(table: Table, results: Results) -> str:
    metrics = (*table.metrics, "peak_mb")
    rows = [row for row in table.rows if all(map(results.runs, row.cells))
            or results.runs(row.own) and not row.own.workload]
    if not rows:
        return ""
    lines = [[row.label, *(entry_text(row, metric, results) for metric in metrics)] for row in rows]
    if len({row.own.workload for row in rows}) > 1:
        lines.append(["Geometric mean", *(
            mean_text([results.ratios(row.own, row.peers[0], metric) for row in rows],
                      len(table.rows)) for metric in metrics)])
    return f"### {table.title}\n\n" + markdown_table(
        [table.sides, *(HEADINGS[metric] for metric in metrics)], lines)


def time_and_memory(cell: Cell | None, results: Results) -> str:
    if not cell or not results.runs(cell):
        return ""
    if results.failure(cell):
        return DID_NOT_FINISH
    peak_mb = results.figures(cell, "peak_mb").median
    return f"{median_text(cell, 'seconds', results)} / {peak_mb:.0f}"


def matrix_text(matrix: Matrix, results: Results) -> str:
    grid: dict[str, dict[str, Cell]] = {}
    for cell in matrix.cells:
        assert cell.workload
        grid.setdefault(cell.contender, {})[cell.workload.name] = cell
    baseline = grid[matrix.baseline]
    shown = [name for name in baseline
             if any(results.runs(cells[name]) for cells in grid.values() if name in cells)]
    lines = [[CONTENDERS[contender].title,
              *(time_and_memory(cells.get(name), results) for name in shown),
              *(mean_text([results.ratios(cell, baseline[name], metric)
                           for name, cell in cells.items()], len(baseline))
                for metric in ("seconds", "peak_mb"))]
             for contender, cells in grid.items() if any(map(results.runs, cells.values()))]
    if not lines:
        return ""
    return (f"### {matrix.title}\n\nSeconds / peak MB. The last two columns are geometric means of "
            f"the ratios to {CONTENDERS[matrix.baseline].title}.\n\n"
            + markdown_table(["", *shown, "Time", "Memory"], lines))


def verdict_notes(verdict: Verdict) -> str:
    target = verdict.target
    outside = [f"{label} {number(value)}" for label, value in verdict.values.items()
               if not target.allows(value) and len(target.rows) > 1 and verdict.status != MET]
    lists = {"outside the limit": outside, "did not finish": verdict.unfinished,
             "no peer finished": verdict.unopposed, "lacking": verdict.unmeasured}
    return "; ".join(f"{name}: {', '.join(rows)}" for name, rows in lists.items() if rows)


def verdicts_text(verdicts: list[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    parts = ["## Targets", ", ".join(f"{counts[s]} {s}" for s in (MET, MISSED, NOT_MEASURED)) + "."]
    begun = [verdict for verdict in verdicts if verdict.values or verdict.unfinished]
    if begun:
        parts.append(markdown_table(
            ["Target", "Measure", "Limit", "Result", "Rounds", "Verdict", "Notes"],
            ([f"`{v.target.name}`", v.target.text, f"{RULES[v.target.rule]} {v.target.limit:g}",
              number(v.value) + (APART if any(series.apart for series in v.series) else ""),
              str(min((len(series.values) for series in v.series), default=0)),
              f"**{MISSED}**" if v.status == MISSED else v.status, verdict_notes(v)]
             for v in begun), text_columns=7))
    for status in (MISSED, NOT_MEASURED):
        names = [f"`{verdict.target.name}`" for verdict in verdicts if verdict.status == status]
        if names:
            parts.append(f"{status.capitalize()}: {', '.join(names)}.")
    return "\n\n".join(parts)


def failures_text(results: Results) -> str:
    lines = [f"- `{run.cell}`: {run.outcome.failure}. {run.outcome.detail}"
             for run in results.all_runs() if run.outcome.failure]
    return "## Runs that did not finish\n\n" + "\n".join(lines) if lines else ""


def report(conditions: str, suites: list[Suite], verdicts: list[Verdict], results: Results) -> str:
    rounds = sorted({len(runs) for runs in results.by_cell.values()
                     if not any(run.outcome.failure for run in runs.values())}) or [0]
    parts = ["# Benchmark",
             f"{conditions} Rounds: {rounds[0]}{f' to {rounds[-1]}' if rounds[1:] else ''}.",
             "Figures are medians. In bold is the median of the rounds' ratios, with their range "
             "and then both sides' figures."]
    for suite in suites:
        texts = [matrix_text(suite.matrix, results)] if suite.matrix else []
        texts += [table_text(table, results) for table in suite.tables]
        if any(texts):
            parts += [f"## Suite `{suite.name}`", *texts]
    parts += [failures_text(results), verdicts_text(verdicts)]
    if any(APART in part for part in parts):
        parts.append(f"{APART} The two sides ran more than {APART_S // 60} minutes apart, so they "
                     "did not alternate.")
    return "\n\n".join(filter(None, parts)) + "\n"
