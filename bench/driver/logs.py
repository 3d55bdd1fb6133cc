"""Figures from a GC log, as `tenure analyze` reads it, and large logs for timing the analyzer."""
import csv
import datetime
import re
import statistics
from collections.abc import Iterable
from typing import TextIO

from .model import Figures

GOALS_MS = (2, 10, 20)

FIRST_RECORD = re.compile(r"^.*(\[GC|GC\(0\)|\{Heap)", re.MULTILINE)
EXIT_SUMMARY = re.compile(r"^Heap$|^.*\[gc,(heap,)?exit", re.MULTILINE)
# A date, the whole seconds of an uptime, or a GC id.
STAMP = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)|(\d+)(?=\.\d{3}(?::|s\]))|(?<=GC\()(\d+)")


def log_figures(csv_lines: Iterable[str]) -> Figures:
    """From the output of `tenure analyze --csv`. A figure without samples is left out."""
    pauses = [event for event in csv.DictReader(csv_lines) if event["type"] == "pause"]
    times = [float(pause["duration_ms"]) for pause in pauses]
    samples = {
        "full_ms": [float(p["duration_ms"]) for p in pauses if p["kind"] == "full"],
        # A rescan that is under a quarter of its remark is not named. The remark bounds it.
        "rescan_ms": [float(p["main_phase_ms" if p["main_phase"].startswith("Rescan")
                              else "duration_ms"])
                      for p in pauses if p["name"] == "CMS Final Remark"]}
    figures = {name: statistics.median(values) for name, values in samples.items() if values}
    for goal in GOALS_MS if times else ():
        figures[f"percent_within_{goal}_ms"] = 100 * sum(ms <= goal for ms in times) / len(times)
    return figures


def repeat_log(sample: str, length: int, out: TextIO) -> None:
    """Writes the sample as one long run, by moving each copy's dates, uptimes and GC ids on."""
    first, summary = FIRST_RECORD.search(sample), EXIT_SUMMARY.search(sample)
    if not first:
        raise ValueError("the sample has no GC record")
    pieces = STAMP.split(sample[first.start():summary.start() if summary else None])
    dates, uptimes, ids = pieces[1::4], pieces[2::4], pieces[3::4]
    seconds = 1 + max(int(uptime) for uptime in uptimes if uptime)
    id_count = 1 + max((int(gc_id) for gc_id in ids if gc_id), default=0)

    written, copy = out.write(sample[:first.start()]), 0
    while written < length:
        step = datetime.timedelta(seconds=copy * seconds)
        moved = {date: (datetime.datetime.fromisoformat(date) + step).isoformat()
                 for date in set(dates) if date}
        pieces[1::4] = [moved.get(date, "") for date in dates]
        pieces[2::4] = [str(int(uptime) + copy * seconds) if uptime else "" for uptime in uptimes]
        pieces[3::4] = [str(int(gc_id) + copy * id_count) if gc_id else "" for gc_id in ids]
        written += out.write("".join(pieces))
        copy += 1
