"""What the other modules pass around: cells, and the rows, tables and suites made of them."""
import csv
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
PROJECT = BENCH.parent

Figures = dict[str, float]


class BenchError(Exception):
    """The benchmark cannot go on, and the message says why."""


@dataclass(frozen=True)
class Workload:
    name: str
    size: str
    heap_mb: int  # the one that `tenure run` gives it
    checksum: str
    live_mb: float


def read_workloads(size: str) -> dict[str, Workload]:
    with open(BENCH / "expected.tsv", newline="") as file:
        lines = [line for line in csv.DictReader(file, delimiter="\t") if line["size"] == size]
    workloads = {}
    for line in lines:
        name, heap_mb = line["workload"], int(line["heap"].removesuffix("m"))
        # Size small only shows that everything runs, so its tightest heap is its usual one.
        live_mb = heap_mb / 1.5 if size == "small" else float(line["live_mb"])
        workloads[name] = Workload(name, size, heap_mb, line["checksum"], live_mb)
    return workloads


@dataclass(frozen=True)
class Cell:
    """One command, which runs once in each round however many tables and targets use it."""

    contest: str  # the cells of a contest run one after another, in an order that rotates
    contender: str
    program: str  # one that programs.py knows
    arguments: tuple[str, ...]
    guess_s: float  # how long it takes, until a run has shown that
    workload: Workload | None = None
    heap_mb: int | None = None
    reads_log: bool = False  # adds the figures of its GC log
    timed_runs: int = 0  # adds `run_ms`, the whole process's median time over so many runs
    large_log: tuple[str, int] | None = None  # a last argument: this sample, repeated to so many MB

    @property
    def key(self) -> str:
        """Its name among the saved results."""
        logged = " (logged)" if self.reads_log else ""
        return f"{self.contest}: {' '.join((self.program, *self.arguments))}{logged}"


@dataclass(frozen=True)
class Row:
    """A cell by itself, or as a ratio to whichever of its peers has the lowest figure."""

    label: str
    own: Cell
    peers: tuple[Cell, ...] = ()
    kind: str = ""  # of pause, where the program prints figures for several

    @property
    def cells(self) -> tuple[Cell, ...]:
        return (self.own, *self.peers)

    def figure_name(self, metric: str) -> str:
        return f"{self.kind}_{metric}" if self.kind and metric != "peak_mb" else metric


@dataclass(frozen=True)
class Table:
    """A column for each metric, and one for peak memory. A row has at most one peer."""

    name: str
    title: str
    sides: str  # what is compared with what
    metrics: tuple[str, ...]
    rows: list[Row]


@dataclass(frozen=True)
class Matrix:
    """Time and memory, with a line for each contender and a column for each workload."""

    title: str
    baseline: str  # the contender that the means are ratios to
    cells: list[Cell]


@dataclass(frozen=True)
class Suite:
    name: str
    summary: str
    tables: list[Table]
    matrix: Matrix | None = None

    @property
    def cells(self) -> list[Cell]:
        in_tables = [cell for table in self.tables for row in table.rows for cell in row.cells]
        return (self.matrix.cells if self.matrix else []) + in_tables
