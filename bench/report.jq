# Turns the lines of results.jsonl into Markdown tables.

def mean: if length == 0 then null else add / length end;
def median: sort | if length == 0 then null else (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 end;
def geometric_mean: map(log) | mean | if . then exp else null end;

# Like group_by, but in the order of first appearance.
def groups(f): . as $all | reduce (.[] | f) as $key ([]; if index([$key]) then . else . + [$key] end)
  | map(. as $key | $all | map(select(f == $key)));

def fixed($places): pow(10; $places) as $scale | (. * $scale | round) as $n
  | "\($n / $scale | floor)" + if $places > 0 then "." + ("\($n % $scale + $scale)" | .[1:]) else "" end;
def figure: if . == null then "n/a" elif . >= 100 then fixed(0) elif . >= 10 then fixed(1)
  elif . >= 0.1 then fixed(2) else fixed(3) end;

# The input of these three is the lines of one row. Side 0 is measured, and the others are its peers.
def values_of($side; $key): map(select(.side == $side) | .figures[$key] | numbers);
def ratios($peer; $key): [group_by(.round)[] | values_of(0; $key)[] as $own
  | values_of($peer; $key)[] | select(. > 0) | $own / .];
def key: ltrimstr("=") | ltrimstr("%");
def cell($peer; $metric):
  ($metric | key) as $key
  | ([values_of(0, ($peer | select(. > 0)); $key) | median | figure] | join(" / ")) as $medians
  | ratios($peer; $key) as $ratios
  | if $key != $metric or $ratios == [] then $medians
    else "**\($ratios | median | figure)** (\($ratios | min | figure) to \($ratios | max | figure)); \($medians)" end;

# The input of these is the lines of one table.
def peers: map(.side) | unique | if length > 1 then .[1:] else . end;
def name_of($side): first(.[] | select(.side == $side) | .name);
def mean_ratio($peer; $key): groups(.row) | map(ratios($peer; $key) | median | numbers) | geometric_mean;

def mean_of($peer; $metric):
  if $metric | startswith("%") then groups(.row) | map(values_of(0; $metric | key) | median | numbers) | geometric_mean
  else mean_ratio($peer; $metric) end;

def heading: {
  of_live_data: "Peak less 16 MB, over live data", final_mb: "Memory at the end (MB)",
  seconds: "Time (s)", run_ms: "Time (ms)", max_stall_ms: "Longest stall (ms)",
  peak_mb: "Peak memory (MB)", of_memory_limit: "Share of the limit",
  percent_within_goal: "Pauses within the goal (%)", young_ms: "Median young pause (ms)",
  full_ms: "Median full pause (ms)", remark_ms: "Median remark (ms)",
  rescan_ms: "Median rescan (ms)", collector_ms: "Collector's time (ms)", ms: "Time (ms)",
  serial_ms: "Serial (ms)", work_ms: "Parallel work (ms)",
  serial_percent: "Serial share (%)", balance: "Mean busy time over the longest",
  locks_per_mb_allocated: "For each MB allocated", locks_per_mb_copied: "For each MB copied",
  locks_per_call: "For each blocking call"
}[key];

def line: "| " + join(" | ") + " |";

def table($peer):
  (.[0].metrics | split(" ")) as $metrics
  | ([name_of(0, ($peer | select(. > 0))) ] | [join(" / ")] + ($metrics | map(heading)) | line),
    (["---"] + ($metrics | map("---")) | line),
    (groups(.row)[] | [.[0].row, cell($peer; $metrics[])] | line),
    (select($peer > 0 and (groups(.row) | length > 1))
     | ["geometric mean", ($metrics[] as $metric | mean_of($peer; $metric) | if . then "**\(figure)**" else "" end)]
     | line),
    "";

def markdown($method):
  $method,
  "A cell has the median of each round's ratio in bold, its least and greatest, and then both medians.",
  "",
  (groups(.table)[] | "### \(.[0].table)", "", "Target: \(.[0].target).", "", table(peers[]));
