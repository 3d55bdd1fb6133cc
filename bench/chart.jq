# Draws, as SVG, the time of each workload against each peer that has all three workload metrics.
# Prints nothing if no such suite was run.
include "report";

def panel_width: 300;
def label_width: 72;
def bar_width: 180; # for a ratio of `most`
def most: 1.5;
def row_height: 20;
def columns: 3;

def x_of: label_width + ([., most] | min) * bar_width / most | fixed(1);
def text($x; $y; $attributes): "<text x=\"\($x)\" y=\"\($y)\" \($attributes)>\(@html)</text>";

def panels: [groups(.table)[] | select(.[0].metrics | startswith("seconds max_stall_ms peak_mb"))
  | peers[] as $peer
  | {title: "\(.[0].table | split(" ")[0]) against \(name_of($peer))",
     mean: mean_ratio($peer; "seconds"),
     bars: groups(.row) | map({name: .[0].row, ratios: ratios($peer; "seconds")} | select(.ratios != []))}];

def bar($y): (.ratios | median) as $ratio
  | (.name | text(label_width - 6; $y + 12; "text-anchor=\"end\"")),
    "<path d=\"M\(label_width) \($y + 8)H\($ratio | x_of)\" stroke-width=\"14\" stroke=\"\(if $ratio <= 1 then "#6fa8dc" else "#f0a05a" end)\"/>",
    "<path d=\"M\(.ratios | min | x_of) \($y + 8)H\(.ratios | max | x_of)\" stroke=\"#222\"/>",
    ($ratio | figure | text(label_width + bar_width + 6; $y + 12; ""));

def panel:
  ("\(.title): \(.mean | figure)" | text(label_width; 12; "font-weight=\"bold\"")),
  (.bars | to_entries[] | .key as $i | .value | bar(22 + $i * row_height)),
  "<path d=\"M\(1 | x_of) 18v\((.bars | length) * row_height + 4)\" stroke=\"#555\" stroke-dasharray=\"3 2\"/>";

def chart: panels | select(length > 0)
  | (44 + (map(.bars | length) | max) * row_height) as $panel_height
  | (columns * panel_width) as $width
  | (40 + (length / columns | ceil) * $panel_height) as $height
  | "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 \($width) \($height)\" width=\"\($width)\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">",
    "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>",
    ("Tenure's time as a share of its peer's: median, range and geometric mean. Left of the dashed line is faster." | text(12; 20; "")),
    (to_entries[]
     | "<g transform=\"translate(\(.key % columns * panel_width) \(40 + (.key / columns | floor) * $panel_height))\">",
       (.value | panel), "</g>"),
    "</svg>";
