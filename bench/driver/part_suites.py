"""The suites that measure one part of Tenure, with the small programs in bench/."""
from collections.abc import Callable

from .contenders import COLLECTORS, USE
from .model import PROJECT, Cell, Row, Suite, Table

# Scales an amount, which is a tenth at size small.
Scale = Callable[[int], int]

PARALLEL_COLLECTORS = {name: title for name, title in COLLECTORS.items() if name != "serial"}
CYCLE_PAUSES = {"cms": ["initial_mark", "remark"], "g1": ["mixed", "remark", "cleanup"]}
NO_CYCLES = {"g1": "-XX:InitiatingHeapOccupancyPercent=100",
             "cms": "-XX:CMSInitiatingOccupancyFraction=100 -XX:+UseCMSInitiatingOccupancyOnly"}
SAMPLE_LOGS = {"g1-details": "JDK 8, G1, details",
               "g1-heap-safepoint": "JDK 8, G1, with heap and safepoint lines",
               "g1-all": "JDK 8, G1, every print flag",
               "parallel-all": "JDK 8, Parallel, every print flag",
               "jdk25-g1-gc-star": "JDK 25, G1, `gc*`",
               "jdk25-g1-heap-safepoint": "JDK 25, G1, with heap and safepoint lines"}


def cell(contest: str, collector: str, command: str, guess_s: float) -> Cell:
    program, *arguments = command.split()
    return Cell(f"{contest}, {collector}", collector, program, (*arguments, USE[collector]),
                guess_s)


def heap(mb: int, young_mb: int = 0) -> str:
    return f"-Xms{mb}m -Xmx{mb}m" + (f" -Xmn{young_mb}m" if young_mb else "")


def workers(count: int) -> str:
    return f"-XX:ParallelGCThreads={count}"


def for_each(collectors: dict[str, str], contest: str, guess_s: float, *commands: str) -> list[Row]:
    """A row for each collector: the first command, against the second if there is one."""
    rows = []
    for name, title in collectors.items():
        own, *peers = (cell(contest, name, command, guess_s) for command in commands)
        rows.append(Row(title, own, tuple(peers)))
    return rows


def footprint(scaled: Scale) -> Suite:
    garbage = f"footprint garbage {scaled(8000)}"
    return Suite("footprint", "a garbage loop, and how soon dropped data leaves memory", [
        Table("garbage", "A garbage loop", "no flags / HotSpot's sizing", ("seconds",),
              for_each(COLLECTORS, "garbage", 1.5, garbage, f"{garbage} -XX:-FollowLiveData")),
        Table("drop", f"{scaled(240)} MB built and dropped", "", ("seconds", "final_mb"),
              for_each(COLLECTORS, "drop", 2.5, f"footprint drop {scaled(240)}"))])


def two_workers(scaled: Scale) -> Suite:
    live = scaled(100)

    def table(mode: str, doing: str, metric: str) -> Table:
        command = f"pauses {mode} {live} {heap(8 * live, 3 * live)}"
        return Table(mode, f"{doing} {live} MB", "2 workers / 1 worker", (metric,),
                     for_each(PARALLEL_COLLECTORS, mode, 2, f"{command} {workers(2)}",
                              f"{command} {workers(1)}"))

    return Suite("workers", "two workers against one, copying and compacting",
                 [table("copy", "Copying", "young_ms"), table("compact", "Compacting", "full_ms")])


def startup() -> Suite:
    def timed(contender: str, program: str, *arguments: str) -> Cell:
        return Cell("startup", contender, program, arguments, 0.3, timed_runs=100)

    rows = [Row(f"{title}, {limit}", timed(name, "startup", USE[name], limit),
                (timed("empty", "empty"),))
            for name, title in COLLECTORS.items() for limit in ("-Xmx1g", "-Xmx30g")]
    return Suite("startup", "making a heap and one object, against an empty program", [
        Table("startup", "Start-up", "a heap and an object / an empty program", ("run_ms",), rows)])


def scaling(scaled: Scale) -> Suite:
    large, small = (f"pauses churn {live} {live} {4 * live} {heap(3 * live)}"
                    for live in (10 * scaled(50), scaled(50)))
    rows = for_each(COLLECTORS, "scaling", 5, large, small)
    # With no thread to take page faults ahead of them, Serial's pauses also time the kernel.
    rows += for_each({"serial": "Serial, AlwaysPreTouch"}, "scaling", 5,
                     f"{large} -XX:+AlwaysPreTouch", f"{small} -XX:+AlwaysPreTouch")
    return Suite("scaling", "ten times the live data, heap and work", [
        Table("scaling", "Ten times the live data, heap and work",
              f"{10 * scaled(50)} MB / {scaled(50)} MB", ("collector_ms",), rows)])


def old_data(scaled: Scale) -> Suite:
    commands = (f"pauses remark {live} {scaled(20)} {scaled(300)} "
                f"{heap(2 * live + scaled(400), scaled(60))}"
                for live in (10 * scaled(80), scaled(80)))
    return Suite("old_data", "G1's young pauses and remark with ten times the live old data", [
        Table("old_data", "Ten times the live old data", f"{10 * scaled(80)} MB / {scaled(80)} MB",
              ("young_ms", "remark_ms"), for_each({"g1": "G1"}, "old data", 7, *commands))])


def cores(scaled: Scale) -> Suite:
    live, large = scaled(100), scaled(1024)
    copying = f"pauses copy {live} {heap(8 * live, 3 * live)}"
    compacting = f"pauses compact {large} {heap(3 * large, large // 2)}"
    cycling = f"pauses remark {live} {live} {live} {heap(5 * live, live // 2)}"

    def each_kind_of_pause(count: int) -> list[Row]:
        rows = []
        for name, title in PARALLEL_COLLECTORS.items():
            kinds = [("young", f"young, {live} MB", copying, 1.5),
                     ("full", f"full, {large} MB", compacting, 25)]
            kinds += [(kind, kind.replace("_", " "), cycling, 4)
                      for kind in CYCLE_PAUSES.get(name, [])]
            rows += [Row(f"{title}, {label}",
                         cell("cores", name, f"{command} {workers(count)}", guess_s), kind=kind)
                     for kind, label, command, guess_s in kinds]
        return rows

    return Suite("cores", "what would cap many cores: serial shares, balance and locks", [
        Table("shares", "Serial shares with 2 workers", "", ("ms", "serial_percent"),
              each_kind_of_pause(2)),
        Table("balance", "Work and balance with 16 workers", "",
              ("serial_ms", "work_ms", "balance", "on_16_ms", "on_64_ms"), each_kind_of_pause(16)),
        Table("locks", "Acquisitions of the busiest lock, with 16 workers", "",
              ("locks_per_mb_allocated", "locks_per_mb_copied"),
              for_each(COLLECTORS, "cores", 1.5, f"{copying} {workers(16)}")),
        Table("blocking", "Locks taken by blocking calls", "", ("locks_per_call",),
              for_each(COLLECTORS, "cores", 0.1, f"floors blocking 100000 {workers(16)}"))])


def floors(scaled: Scale) -> Suite:
    def in_large_heap(mode: str, title: str, amount: int) -> Table:
        command = f"floors {mode} {amount} {heap(20 << 10, 64)} -XX:-UseTransparentHugePages"
        return Table(f"floors/{mode}", title, "", ("ms",),
                     [Row(label, cell(mode, name, f"{command} {NO_CYCLES.get(name, '')}", 1))
                      for name, label in COLLECTORS.items()])

    fills = (f"floors fill {scaled(length)} {heap(1024)}" for length in (30_000_000, 3_000_000))
    return Suite("floors", "pauses with nothing to do, beside pins, old data and an allocation", [
        in_large_heap("pins", "An empty young pause beside old pins", scaled(1_000_000)),
        in_large_heap("old", "An empty young pause beside old data", scaled(16384)),
        in_large_heap("stop", "The longest young pause while a thread allocates", scaled(1024)),
        Table("floors/full", "A full collection of one object", "6 GB / 16 MB", ("ms",),
              for_each(COLLECTORS, "one object", 0.1, f"floors full 1000 {heap(6 << 10)}",
                       f"floors full 1000 {heap(16)}")),
        Table("floors/fill", "A young pause after filling an old array with one object",
              "ten times as long / an array", ("ms",), for_each(COLLECTORS, "fill", 0.5, *fills))])


def fibers(scaled: Scale) -> Suite:
    count = scaled(100_000)
    return Suite("fibers", "switching fibers, and young pauses beside parked ones", [
        Table(f"fibers/{mode}", f"{count:,} parked fibers, with {title}", "",
              ("bare_switch_ns", "switch_ns", "deep_switch_ns", "young_ms", "young_ms_parked",
               "bytes_per_fiber", "left"),
              for_each(COLLECTORS, "fibers", 2, f"fibers {mode} {count}"))
        for mode, title in (("frames", "frames"), ("conservative", "conservative stacks"),
                            ("conservative-old", "conservative stacks that hold old objects"))])


def analyzer(scaled: Scale) -> Suite:
    rows = []
    for name, title in SAMPLE_LOGS.items():
        log = (str(PROJECT / "tests/analyze/logs" / f"{name}.log"), scaled(100))
        pause = "Pause" if name.startswith("jdk25") else "secs]"
        analyze = Cell(name, "analyze", "tenure", ("analyze",), 2, timed_runs=3, large_log=log)
        grep = Cell(name, "grep", "grep", ("-c", pause), 0.5, timed_runs=3, large_log=log)
        rows.append(Row(title, analyze, (grep,)))
    return Suite("analyzer", "tenure analyze on large logs, against grep -c for their pauses", [
        Table("analyzer", f"Reading a log of {scaled(100)} MB", "`tenure analyze` / `grep -c`",
              ("run_ms",), rows)])


def part_suites(size: str) -> list[Suite]:
    def scaled(amount: int) -> int:
        return amount // 10 if size == "small" else amount

    return [footprint(scaled), two_workers(scaled), startup(), scaling(scaled), old_data(scaled),
            cores(scaled), floors(scaled), fibers(scaled), analyzer(scaled)]
