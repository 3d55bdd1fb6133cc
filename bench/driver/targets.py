"""Every target, as data. verdicts.py judges them."""
from dataclasses import replace
from itertools import combinations

from .contenders import COLLECTORS, NAMESAKES, NO_FLAGS, OWN_HEAP, PEER_COLLECTORS, run
from .model import Row, Suite
from .verdicts import Target
from .workload_suites import FIRST_SIX, SERVER_GOALS_MS, Workloads, against, goal

Tables = dict[str, list[Row]]

QUICK = ("speed.hotspot", "speed.default", "latency.zgc")


def alone(rows: list[Row]) -> list[Row]:
    return [replace(row, peers=()) for row in rows]


def speed(w: Workloads) -> list[Target]:
    hotspot, boehm = against(w, "g1", ["jdk-g1"], "3x"), against(w, "g1", ["boehm"], NO_FLAGS)
    return [
        Target("speed.hotspot.six", "G1's time over JDK 25 G1's at 3x, on the first six",
               against(w, "g1", ["jdk-g1"], "3x", FIRST_SIX), "seconds", "mean <=", 0.5),
        Target("speed.hotspot.all", "G1's time over JDK 25 G1's at 3x",
               hotspot, "seconds", "mean <=", 0.6),
        Target("speed.hotspot.each", "G1's time over JDK 25 G1's at 3x",
               hotspot, "seconds", "each <=", 0.8),
        Target("speed.default.time", "G1's time over Boehm's, with no flags",
               boehm, "seconds", "mean <=", 0.35),
        Target("speed.default.memory", "G1's memory over Boehm's, with no flags",
               boehm, "peak_mb", "mean <=", 1.25),
        *(Target(f"speed.{heap}", f"G1's time over the fastest peer collector's at {heap}",
                 against(w, "g1", PEER_COLLECTORS, heap), "seconds", "mean <=", 0.7)
          for heap in ("3x", "2x")),
        Target("speed.1.5x", "G1's time over that of the fastest peer collector to finish at 1.5x",
               against(w, "g1", PEER_COLLECTORS, "1.5x"), "seconds", "each <", 1),
        Target("speed.mimalloc", "G1's time at 3x over mimalloc's",
               against(w, "g1", ["mimalloc"], "3x"), "seconds", "mean <=", 0.75),
        *(Target(f"speed.namesake.{c}", f"{COLLECTORS[c]}'s time over HotSpot's at 3x",
                 against(w, c, [NAMESAKES[c]], "3x"), "seconds", "mean <=", 0.6)
          for c in ("serial", "parallel", "cms"))]


def latency(w: Workloads, tables: Tables) -> list[Target]:
    server = {ms: run("g1", w["server"], OWN_HEAP, goal(ms)) for ms in SERVER_GOALS_MS}
    zgc = [Row("server", server[1], (run("jdk-zgc", w["server"], OWN_HEAP),))]
    go = against(w, "g1", ["go"], NO_FLAGS, ["server"])
    falling = [Row(f"{low} ms against {high}", server[low], (server[high],))
               for high, low in combinations(SERVER_GOALS_MS, 2)]
    return [
        *(Target(f"latency.zgc.{name}", f"`server` with a goal of 1 ms: {text} over ZGC's",
                 zgc, metric, "each <=", 1)
          for name, text, metric in (("p999", "p99.9", "p999_ms"),
                                     ("cpu", "CPU time", "cpu_seconds"),
                                     ("memory", "memory", "peak_mb"))),
        Target("latency.go.p999", "`server` with no flags: p99.9 over Go's",
               go, "p999_ms", "each <=", 1),
        Target("latency.go.memory", "`server` with no flags: memory over Go's",
               go, "peak_mb", "each <=", 1),
        # A rise is beyond noise if every round shows it.
        Target("latency.goals", "`server`: p99.9 over that with a higher goal, in the best round",
               falling, "p999_ms", "each <=", 1.1, over_rounds=min),
        Target("latency.graph.time", "`graph` in 512 MB: G1's time over JDK 25 G1's",
               tables["graph"], "seconds", "each <=", 0.7),
        Target("latency.graph.memory", "`graph` in 512 MB: memory over 1.1 times -Xmx plus 4 MB",
               alone(tables["graph"]), "of_memory_limit", "each <=", 1),
        *pause_goal("latency.cache", tables, 2, percent=99, slowdown=1.3)]


def pause_goal(name: str, tables: Tables, ms: int, percent: float, slowdown: float) -> list[Target]:
    rows = tables[f"goal/{ms}"][:1]
    return [Target(f"{name}.pauses", f"`cache`: percentage of pauses within a goal of {ms} ms",
                   alone(rows), f"percent_within_{ms}_ms", "each >=", percent),
            Target(f"{name}.time", f"`cache`: time with a goal of {ms} ms over that without",
                   rows, "seconds", "each <=", slowdown)]


def first_six(w: Workloads, tables: Tables) -> list[Target]:
    """What each collector must keep to on the first six workloads."""
    targets = [
        Target("six.boehm", "G1's time over Boehm's at 3x",
               against(w, "g1", ["boehm"], "3x", FIRST_SIX), "seconds", "mean <=", 0.6),
        Target("six.default.g1.each", "G1 with no flags: peak less 16 MB, over live data",
               against(w, "g1", [], NO_FLAGS, FIRST_SIX), "of_live_data", "each <=", 3)]
    for c, time, memory in (("g1", 0.45, 2.2), ("serial", 0.6, 2.6), ("parallel", 0.5, 2.6),
                            ("cms", 0.6, 2.6)):
        title = COLLECTORS[c]
        boehm = against(w, c, ["boehm"], NO_FLAGS, FIRST_SIX)
        hotspot = against(w, c, [NAMESAKES[c]], "3x", FIRST_SIX)
        targets += [
            Target(f"six.default.{c}.time", f"{title}'s time over Boehm's, with no flags",
                   boehm, "seconds", "mean <=", time),
            Target(f"six.default.{c}.memory",
                   f"{title} with no flags: peak less 16 MB, over live data",
                   alone(boehm), "of_live_data", "mean <=", memory),
            Target(f"six.hotspot.{c}.mean", f"{title}'s time over HotSpot's at 3x",
                   hotspot, "seconds", "mean <=", 0.85),
            Target(f"six.hotspot.{c}.each", f"{title}'s time over HotSpot's at 3x",
                   hotspot, "seconds", "each <=", 1),
            Target(f"six.hotspot.{c}.memory", f"{title}'s memory over 1.1 times -Xmx plus 4 MB",
                   alone(hotspot), "of_memory_limit", "each <=", 1),
            Target(f"conservative.{c}", f"{title}'s time with conservative stacks over frames",
                   tables[f"conservative/{c}"], "seconds", "each <=", 1.1)]
    return targets


def parts(t: Tables) -> list[Target]:
    return [
        *pause_goal("goal.10", t, 10, percent=90, slowdown=1.2),
        *pause_goal("goal.20", t, 20, percent=95, slowdown=1.2),
        Target("full", "Serial's full pause over JDK 25's", t["full"], "full_ms", "each <=", 0.5),
        Target("rescan", "CMS's rescan with CMSScavengeBeforeRemark over that without",
               t["rescan"], "rescan_ms", "each <", 1),
        Target("footprint.garbage.memory", "A garbage loop: peak MB",
               alone(t["garbage"]), "peak_mb", "each <", 16),
        Target("footprint.garbage.time", "A garbage loop: time over that with HotSpot's sizing",
               t["garbage"], "seconds", "each <=", 1),
        Target("footprint.drop.memory", "Dropped data: MB left resident",
               t["drop"], "final_mb", "each <", 64),
        Target("footprint.drop.time", "Dropped data: seconds until under 64 MB are resident",
               t["drop"], "seconds", "each <=", 3),
        Target("workers.copy", "Copying: two workers' time over one's",
               t["copy"], "young_ms", "each <=", 0.71),
        Target("workers.compact", "Compacting: two workers' time over one's",
               t["compact"], "full_ms", "each <=", 0.71),
        Target("startup.time", "Start-up: time over an empty program's",
               t["startup"], "run_ms", "each <=", 3),
        Target("startup.memory", "Start-up: peak MB", alone(t["startup"]), "peak_mb", "each <", 8),
        Target("scaling", "The collector's time for ten times the data and work",
               t["scaling"], "collector_ms", "each <=", 12),
        Target("old_data.young", "G1's young pause beside ten times the old data",
               t["old_data"], "young_ms", "each <=", 1.5),
        Target("old_data.remark", "G1's remark beside ten times the old data",
               t["old_data"], "remark_ms", "each <=", 1),
        *(Target(f"cores.{kind}", f"Serial percentage of a {kind} pause",
                 [row for row in t["shares"] if row.kind == kind], "serial_percent", "each <", most)
          for kind, most in (("young", 2), ("full", 5))),
        Target("cores.blocking", "Locks taken for a blocking call",
               t["blocking"], "locks_per_call", "each <=", 0),
        Target("floors.pins", "An empty young pause beside old pins, in ms",
               t["floors/pins"], "ms", "each <", 0.5),
        Target("floors.old", "An empty young pause beside old data, in ms",
               t["floors/old"], "ms", "each <", 0.5),
        Target("floors.stop", "The longest young pause while a thread allocates, in ms",
               t["floors/stop"], "ms", "each <", 10),
        Target("floors.full", "A full collection of one object: 6 GB of heap over 16 MB",
               t["floors/full"], "ms", "each <=", 1.5),
        Target("floors.fill", "A young pause after filling an array ten times as long",
               t["floors/fill"], "ms", "each <=", 15)]


def all_targets(workloads: Workloads, suites: list[Suite]) -> list[Target]:
    tables = {table.name: table.rows for suite in suites for table in suite.tables}
    return [*speed(workloads), *latency(workloads, tables), *first_six(workloads, tables),
            *parts(tables)]
