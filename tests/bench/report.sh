#!/usr/bin/env bash
# The report's arithmetic, on figures whose ratios are known.
source "$(dirname "$0")/../run/check.sh"

# result ROW ROUND OWN_SECONDS PEER_SECONDS
result() {
    jq -nc --arg row "$1" --argjson round "$2" --argjson times "[$3, $4]" '(0, 1) as $side | {
        table: "G1", target: "none", metrics: "seconds max_stall_ms peak_mb %seconds", $row, $round, $side,
        name: ["own", "a<b"][$side], figures: {seconds: $times[$side], peak_mb: 100}}'
}

{
    result first 0 1 4
    result first 1 3 6
    result first 2 2 1
    result second 0 8 1
} >results.jsonl

expect 0 jq -rs -L "$project/bench" 'include "report"; markdown("")' results.jsonl
has out '^\| first \| \*\*0\.50\*\* \(0\.25 to 2\.00\); 2\.00 / 4\.00 \| n/a / n/a \| \*\*1\.00\*\*'
has out '^\| geometric mean \| \*\*2\.00\*\* \|  \| \*\*1\.00\*\* \| \*\*4\.00\*\* \|$'

expect 0 jq -rs -L "$project/bench" 'include "chart"; chart' results.jsonl
has out '>G1 against a&lt;b: 2\.00<'
python3 -c 'import xml.dom.minidom; xml.dom.minidom.parse("out")'
