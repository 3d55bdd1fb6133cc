"""The suites that run whole workloads."""
from collections.abc import Iterable, Sequence

from .contenders import COLLECTORS, CONTENDERS, NAMESAKES, NO_FLAGS, OWN_HEAP, can_run, run
from .logs import GOALS_MS
from .model import Cell, Matrix, Row, Suite, Table, Workload

FIRST_SIX = ("trees", "gcbench", "cache", "cache2", "splay", "queue")
THROUGHPUT = (*FIRST_SIX, "phases", "words", "relay", "graph")
SERVER_GOALS_MS = (200, 20, 5, 1)
TIME_AND_STALL = ("seconds", "max_stall_ms")
LATENCIES = ("p50_ms", "p99_ms", "p999_ms", "max_stall_ms", "cpu_seconds")

Workloads = dict[str, Workload]


def goal(ms: int) -> str:
    return f"-XX:MaxGCPauseMillis={ms}"


def against(workloads: Workloads, own: str, peers: Sequence[str], heap: str,
            names: Iterable[str] = THROUGHPUT) -> list[Row]:
    """A row for each of the named workloads that the peers can run."""
    return [Row(name, run(own, workloads[name], heap),
                tuple(run(peer, workloads[name], heap) for peer in peers))
            for name in names if all(can_run(peer, workloads[name], heap) for peer in peers)]


def comparison(workloads: Workloads, own: str, peer: str, heap: str) -> Table:
    own_title, peer_title = CONTENDERS[own].title, CONTENDERS[peer].title
    where = "with no flags" if heap == NO_FLAGS else f"at {heap} the live data"
    return Table(f"{own}/{peer}/{heap}", f"{own_title} against {peer_title}, {where}",
                 "Tenure / peer", TIME_AND_STALL, against(workloads, own, [peer], heap))


def everyone(workloads: Workloads, name: str, heap: str, baseline: str,
             pairs: Iterable[tuple[str, str]]) -> Suite:
    def cells(names: Iterable[str]) -> list[Cell]:
        return [run(contender, workloads[name], heap) for name in names for contender in CONTENDERS
                if can_run(contender, workloads[name], heap)]

    where = "with no flags" if heap == NO_FLAGS else f"in a heap of {heap} the live data"
    server = Table(f"server/{heap}", f"`server` {where}", "", LATENCIES,
                   [Row(CONTENDERS[cell.contender].title, cell) for cell in cells(["server"])])
    return Suite(name, f"every workload and contender, {where}",
                 [comparison(workloads, own, peer, heap) for own, peer in pairs] + [server],
                 Matrix(f"Time and memory {where}", baseline, cells(THROUGHPUT)))


def latency(workloads: Workloads) -> Suite:
    server, graph = workloads["server"], workloads["graph"]
    rows = [Row(f"G1, goal {ms} ms", run("g1", server, OWN_HEAP, goal(ms)))
            for ms in SERVER_GOALS_MS]
    rows += [Row("JDK 25 ZGC", run("jdk-zgc", server, OWN_HEAP)),
             Row("JDK 25 G1, goal 5 ms", run("jdk-g1", server, OWN_HEAP, goal(5)))]
    return Suite("latency", "server with pause goals in 1 GB, and graph in 512 MB", [
        Table("server", f"`server` in {server.heap_mb} MB", "", LATENCIES, rows),
        Table("graph", f"`graph` in {graph.heap_mb} MB", "G1 / JDK 25 G1", TIME_AND_STALL,
              against(workloads, "g1", ["jdk-g1"], OWN_HEAP, ["graph"]))])


def logged(contender: str, workload: Workload, *flags: str) -> Cell:
    return run(contender, workload, OWN_HEAP, *flags, reads_log=True)


def goals(cache: Workload) -> Suite:
    tables = []
    for ms in GOALS_MS:
        own = logged("g1", cache, goal(ms))
        tables.append(Table(f"goal/{ms}", f"G1 on `cache` with a goal of {ms} ms", "G1 / other",
                            (*TIME_AND_STALL, f"percent_within_{ms}_ms"),
                            [Row("without a goal", own, (logged("g1", cache),)),
                             Row("JDK 25 G1", own, (logged("jdk-g1", cache, goal(ms)),))]))
    return Suite("goal", "G1 on cache with pause goals of 2, 10 and 20 ms", tables)


def full(cache: Workload) -> Suite:
    row = Row("cache", logged("serial", cache), (logged("jdk-serial", cache),))
    return Suite("full", "Serial's full collection of the cache heap, against JDK 25", [
        Table("full", "Serial's full collection", "Tenure / JDK 25", ("full_ms",), [row])])


def rescan(cache: Workload) -> Suite:
    details, scavenge = "-XX:+PrintGCDetails", "-XX:+CMSScavengeBeforeRemark"
    row = Row("cache", logged("cms", cache, details, scavenge), (logged("cms", cache, details),))
    return Suite("rescan", "CMS's rescan with CMSScavengeBeforeRemark",
                 [Table("rescan", "CMS's rescan", "CMSScavengeBeforeRemark / default",
                        ("rescan_ms", "seconds"), [row])])


def conservative(workloads: Workloads) -> Suite:
    return Suite("conservative", "conservative stacks against frames", [
        Table(f"conservative/{name}", f"Roots on {title}", "conservative / frames", TIME_AND_STALL,
              [Row(w, run(name, workloads[w], "3x", "--roots=conservative"),
                   (run(name, workloads[w], "3x"),)) for w in FIRST_SIX])
        for name, title in COLLECTORS.items()])


def workload_suites(workloads: Workloads) -> list[Suite]:
    cache = workloads["cache"]
    return [everyone(workloads, "default", NO_FLAGS, "boehm", [("g1", "boehm")]),
            everyone(workloads, "3x", "3x", "jdk-g1",
                     [*NAMESAKES.items(), ("g1", "boehm"), ("g1", "mimalloc")]),
            everyone(workloads, "2x", "2x", "jdk-g1", []),
            everyone(workloads, "1.5x", "1.5x", "jdk-g1", []),
            latency(workloads), goals(cache), full(cache), rescan(cache), conservative(workloads)]
