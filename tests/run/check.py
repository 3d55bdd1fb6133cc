#!/usr/bin/env python3
"""Compare a JDK 8 -XX:+PrintGCDetails log with a scenario's expected events.

    check.py NAME.json GC.log

The expectations were recorded from OpenJDK 8u472 running the same scripts.
Exit status 0 if they agree; otherwise 1, after printing the first difference.

Exact: the number and order of pauses, kind, cause, promotion_failed, new_threshold
(where the expectation has one) and out_of_memory.
Within the file's tolerance_k: young_after_k and old_after_k.

A pause is "full" if it collects the old generation, even when its line begins "[GC (".
CMS's initial mark and remark and G1's remark and cleanup are not events.
For G1, young is the Survivors figure (whole regions) and old is the rest of Heap.
The run ended in out-of-memory if a line of the log contains "OutOfMemoryError", so give
this program the replayer's standard output with the collector's log in it.
"""
import argparse
import json
import re
import sys
from typing import Any

PAUSE = re.compile(r"\[(Full GC|GC pause|GC) \(((?:[^()]|\(\))+)\)")
NOT_EVENTS = ("CMS Initial Mark", "CMS Final Remark")
STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+[+-]\d{4}: |\d+\.\d{3}: ")
CONCURRENT = re.compile(r"\[(?:CMS-concurrent|GC concurrent)-[^\]]*\](?: \[Times:[^\]]*\] *)?\n?")
REFERENCES = re.compile(r"\[(?:Soft|Weak|Final|Phantom|JNI Weak )Reference,[^\]]*\]")
AGES = re.compile(r"\n?Desired survivor size [^\n]*\n(?:- age [^\n]*\n)*")
THRESHOLD = re.compile(r"new threshold (\d+)")
CHANGE = r"\d+K->(\d+)K\(\d+K\)"
YOUNG = re.compile(r"\[(?:DefNew|ParNew|PSYoungGen)[^:\[\]]*: " + CHANGE)
OLD = re.compile(r"\[(?:Tenured|CMS|ParOldGen|PSOldGen)[^:\[\]]*: " + CHANGE)
HEAP = re.compile(r"\] " + CHANGE)
SIZE = r"([\d.]+)([BKMG])"
G1 = re.compile(r"Survivors: \S+->" + SIZE + r" Heap: \S+->" + SIZE)
UNIT_K = {"B": 1 / 1024, "K": 1, "M": 1024, "G": 1024 * 1024}

Event = dict[str, Any]


class Mismatch(Exception):
    pass


def parse_pause(opening: str, cause: str, text: str) -> Event:
    threshold = THRESHOLD.search(text)
    body = AGES.sub("", text)
    g1, young, old, heap = (p.search(body) for p in (G1, YOUNG, OLD, HEAP))
    if g1:
        young_k = round(float(g1[1]) * UNIT_K[g1[2]])
        old_k = max(0, round(float(g1[3]) * UNIT_K[g1[4]]) - young_k)
    elif old and heap:
        old_k = int(old[1])
        young_k = int(heap[1]) - old_k
    elif young and heap:
        young_k = int(young[1])
        old_k = int(heap[1]) - young_k
    else:
        raise Mismatch("no generation sizes in this pause: " + text.splitlines()[0])
    event = {
        "kind": "full" if opening == "Full GC" or old else "young",
        "cause": cause,
        "young_after_k": young_k,
        "old_after_k": old_k,
    }
    if threshold:
        event["new_threshold"] = int(threshold[1])
    if re.search(r"\(promotion failed\)|\(to-space exhausted\)|\) ?--", body):
        event["promotion_failed"] = True
    return event


def parse(log: str) -> tuple[list[Event], bool]:
    """Return the pauses of a log and whether it reports out-of-memory."""
    text = REFERENCES.sub("", CONCURRENT.sub("", STAMP.sub("", log)))
    starts = list(PAUSE.finditer(text))
    ends = [m.start() for m in starts[1:]] + [len(text)]
    events = [parse_pause(m[1], m[2], text[m.start():end])
              for m, end in zip(starts, ends) if m[2] not in NOT_EVENTS]
    return events, re.search(r"(?<!On)OutOfMemoryError", log) is not None


def compare(expected: dict[str, Any], events: list[Event], out_of_memory: bool) -> None:
    tolerance = expected["tolerance_k"]
    for number, (want, got) in enumerate(zip(expected["events"], events), 1):
        for key in ("kind", "cause", "promotion_failed", "young_after_k", "old_after_k",
                    "new_threshold"):
            default = False if key == "promotion_failed" else None
            a, b = want.get(key, default), got.get(key, default)
            sized = key.endswith("_k")
            if a is not None and (abs(a - b) > tolerance if sized else a != b):
                within = f" (within {tolerance})" if sized else ""
                raise Mismatch(f"pause {number}: {key} is {b}, expected {a}{within}\n"
                               f"  expected {json.dumps(want)}\n  found    {json.dumps(got)}")
    n, m = len(expected["events"]), len(events)
    if m < n:
        raise Mismatch(f"pause {m + 1} of {n} is missing: {json.dumps(expected['events'][m])}")
    if m > n:
        raise Mismatch(f"pause {n + 1} is one too many: {json.dumps(events[n])}")
    if out_of_memory != expected["out_of_memory"]:
        raise Mismatch(f"out_of_memory is {out_of_memory}, expected {expected['out_of_memory']}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("expected", metavar="NAME.json")
    parser.add_argument("log", metavar="GC.log")
    args = parser.parse_args()
    try:
        with open(args.expected, encoding="utf-8") as f:
            expected = json.load(f)
        with open(args.log, encoding="utf-8", errors="replace") as f:
            events, out_of_memory = parse(f.read())
        compare(expected, events, out_of_memory)
    except (Mismatch, OSError, ValueError) as e:
        print(f"FAIL {args.expected}: {e}")
        return 1
    print(f"ok {args.expected}: {len(events)} pauses")
    return 0


if __name__ == "__main__":
    sys.exit(main())
