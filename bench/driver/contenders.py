"""Tenure's collectors and their peers, and the command that runs a workload on each."""
from dataclasses import dataclass

from .model import Cell, Workload

COLLECTORS = {"g1": "G1", "serial": "Serial", "parallel": "Parallel", "cms": "CMS"}
USE = {"g1": "-XX:+UseG1GC", "serial": "-XX:+UseSerialGC", "parallel": "-XX:+UseParallelGC",
       "cms": "-XX:+UseConcMarkSweepGC"}
NAMESAKES = {"g1": "jdk-g1", "serial": "jdk-serial", "parallel": "jdk-parallel", "cms": "jdk-cms"}
PEER_COLLECTORS = ("jdk-g1", "jdk-compact", "jdk-zgc", "boehm")

# A heap is a multiple of the live data, the one that `tenure run` gives a workload, or not given.
FACTORS = {"1.5x": 1.5, "2x": 2.0, "3x": 3.0}
OWN_HEAP = "own heap"
NO_FLAGS = "no flags"


@dataclass(frozen=True)
class Contender:
    title: str
    program: str
    flags: tuple[str, ...] = ()


CONTENDERS = {
    **{name: Contender(title, "tenure", (USE[name],)) for name, title in COLLECTORS.items()},
    **{f"{name}-wide": Contender(f"{title}, 64-bit references", "tenure",
                                 (USE[name], "-XX:-UseCompressedOops"))
       for name, title in COLLECTORS.items()},
    "jdk-g1": Contender("JDK 25 G1", "jdk25", (USE["g1"],)),
    "jdk-compact": Contender("JDK 25 Parallel, compact headers", "jdk25",
                             (USE["parallel"], "-XX:+UseCompactObjectHeaders")),
    "jdk-zgc": Contender("JDK 25 ZGC", "jdk25", ("-XX:+UseZGC",)),
    "jdk-serial": Contender("JDK 25 Serial", "jdk25", (USE["serial"],)),
    "jdk-parallel": Contender("JDK 25 Parallel", "jdk25", (USE["parallel"],)),
    "jdk-cms": Contender("JDK 8 CMS", "jdk8", (USE["cms"],)),
    "boehm": Contender("Boehm", "boehm"),
    "mimalloc": Contender("mimalloc", "mimalloc"),
    "go": Contender("Go", "go"),
}


def can_run(contender: str, workload: Workload, heap: str) -> bool:
    if contender == "go":
        return workload.name == "server" and heap == NO_FLAGS
    if contender == "mimalloc":
        return workload.name != "graph" and heap in (NO_FLAGS, "3x")
    return True


def heap_megabytes(workload: Workload, heap: str) -> int | None:
    if heap in FACTORS:
        return 2 * round(FACTORS[heap] * workload.live_mb / 2)  # HotSpot rounds an odd size up
    return workload.heap_mb if heap == OWN_HEAP else None


def guess_seconds(program: str, workload: Workload) -> float:
    if workload.size == "small":
        return 0.5
    if workload.name == "server":
        return 19
    return (7 if workload.name == "graph" else 1.5) * (1 if program == "tenure" else 2)


def run(contender: str, workload: Workload, heap: str, *more_flags: str,
        reads_log: bool = False) -> Cell:
    program, flags = CONTENDERS[contender].program, CONTENDERS[contender].flags + more_flags
    heap_mb = heap_megabytes(workload, heap)
    if program == "mimalloc":  # it has no heap size, so one run serves every table
        heap, heap_mb = "3x", None
    if heap_mb:
        flags += (f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m")

    arguments: tuple[str, ...] = (workload.name, workload.size)
    if program == "tenure":
        arguments = ("run", workload.name, f"--size={workload.size}", "--heap=default", "--json",
                     *flags)
    elif program.startswith("jdk"):
        arguments = (*flags, "Main", *arguments)
    elif program == "go":
        arguments = (workload.size,)
    elif heap_mb:
        arguments += (str(heap_mb),)
    return Cell(f"{workload.name}, {heap}", contender, program, arguments,
                guess_seconds(program, workload), workload, heap_mb, reads_log)
