"""Time against peak memory: a panel for each workload, and a line for each contender."""
from pathlib import Path

from .contenders import CONTENDERS, FACTORS, NO_FLAGS, can_run, run
from .model import Workload
from .results import Results

# Tenure is in warm colours and its peers in cool ones.
STYLES = {"g1": ("#d7191c", "o"), "serial": ("#e6a000", "s"), "parallel": ("#a6611a", "^"),
          "cms": ("#e7298a", "D"), "jdk-g1": ("#0b4fa3", "o"), "jdk-compact": ("#1b9e77", "^"),
          "jdk-zgc": ("#6a51a3", "P"), "jdk-serial": ("#74add1", "s"),
          "jdk-parallel": ("#7fbc8c", "^"), "jdk-cms": ("#9e9ac8", "D"), "boehm": ("#333333", "v"),
          "mimalloc": ("#888888", "X"), "go": ("#00add8", "p")}
COLUMNS = 3

Points = list[tuple[float, float]]


def points(contender: str, workload: Workload, heaps: list[str], results: Results) -> Points:
    metric = "p999_ms" if workload.name == "server" else "seconds"
    cells = [run(contender, workload, heap) for heap in heaps if can_run(contender, workload, heap)]
    medians = [(results.figures(cell, "peak_mb").median, results.figures(cell, metric).median)
               for cell in cells]
    return [(memory, time) for memory, time in medians if memory and time]


def plot(workloads: list[Workload], results: Results, path: Path) -> bool:
    """Returns whether there was anything to draw."""
    heaps = [*FACTORS, NO_FLAGS]
    workloads = [w for w in workloads if any(points(c, w, heaps, results) for c in CONTENDERS)]
    if not workloads:
        return False
    # Imported late, since it takes a second and nothing else needs it.
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tenure", "font.size": 9})
    rows = len(workloads) // COLUMNS + 1  # with a place for the legend
    figure = Figure(figsize=(3.6 * COLUMNS, 3.1 * rows), layout="constrained")
    legend = {}
    for place, workload in enumerate(workloads, 1):
        axes = figure.add_subplot(rows, COLUMNS, place)
        for name, contender in CONTENDERS.items():
            colour, marker = STYLES[name.removesuffix("-wide")]
            wide = name.endswith("-wide")
            style = {"color": colour, "marker": marker, "markersize": 3 if wide else 5,
                     "linewidth": 2 if name == "g1" else 1, "linestyle": ":" if wide else "-",
                     "zorder": 3 if name == "g1" else 2}
            fixed = [] if name == "mimalloc" else points(name, workload, list(FACTORS), results)
            free = points(name, workload, [NO_FLAGS], results)
            if fixed:
                axes.plot(*zip(*fixed), **style)
            if free:
                axes.plot(*zip(*free), **style, markerfacecolor="white")
            if fixed or free:
                legend[name] = Line2D([], [], label=contender.title, **style)
        axes.set(title=workload.name, xlabel="Peak memory (MB)", ylabel="Time (s)")
        axes.update_datalim([(0, 0)], updatey=workload.name != "server")
        if workload.name == "server":
            axes.set(ylabel="p99.9 latency (ms)", yscale="log")
        axes.autoscale()
        axes.set_xlim(left=0)
        if workload.name != "server":
            axes.set_ylim(bottom=0)
        axes.grid(color="#e8e8e8")

    axes = figure.add_subplot(rows, COLUMNS, len(workloads) + 1)
    axes.axis("off")
    axes.legend(handles=[legend[name] for name in CONTENDERS if name in legend], loc="center",
                title="Lines: 1.5, 2 and 3 times the live data\nHollow: no flags", frameon=False,
                fontsize=8, labelspacing=0.25)
    figure.savefig(path, metadata={"Date": None})
    return True
