#!/usr/bin/env bash
# Runs benchmark suites in alternating rounds, and reports ratios. `make bench` builds what it needs.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
unset TENURE_OPTIONS JAVA_TOOL_OPTIONS

here=$(realpath "$(dirname "$0")")
build=$here/../build
out=
size=standard
rounds=5
warm_ups=1
all_collectors=(serial parallel cms g1)
all_workloads=(trees gcbench cache cache2 splay queue)
all_suites=(default footprint hotspot allocators goal full workers conservative startup scaling old_data rescan
    cores floors)
collectors=("${all_collectors[@]}")
workloads=("${all_workloads[@]}")
suites=("${all_suites[@]}")

usage() {
    cat <<END
Usage: bench/run.sh [OPTIONS]        or: make bench BENCH="OPTIONS"

  --suites LIST      of those below; a list has commas (default: all)
  --collectors LIST  of ${all_collectors[*]}
  --workloads LIST   of ${all_workloads[*]}
  --rounds N         (default: $rounds)
  --warm-ups N       runs that are discarded before each one that counts (default: $warm_ups)
  --size SIZE        standard, or small to see that everything runs
  --build FOLDER     a build with TENURE_TOOL and TENURE_BENCH (default: build)
  --out FOLDER       for results.jsonl, report.md and chart.svg (default: bench/results in the build)

Suites:
  default       each collector with only -Xmx6g, against Boehm's with no heap size
  footprint     a garbage loop, and how soon dropped data leaves memory, with no flags
  hotspot       each collector against the same one in JDK 25 (CMS: JDK 8)
  allocators    G1 against Boehm's collector and mimalloc
  goal          G1 on cache with pause goals of 10 and 20 ms
  full          Serial's full collection of the cache heap, against JDK 25
  workers       two workers against one, copying and compacting
  conservative  conservative stacks against frames
  startup       making a heap and one object, against an empty program
  scaling       ten times the live data, heap and work
  old_data      G1's young pauses and remark with ten times the live old data
  rescan        CMS's rescan with CMSScavengeBeforeRemark
  cores         what would cap many cores: serial shares, the balance of 16 workers, locks
  floors        pauses with nothing to do, beside old pins, old data and a large allocation

The JDKs are \$JDK8_HOME and \$JDK25_HOME, or else are installed from conda-forge.
END
}

die() {
    echo "bench: $1" >&2
    exit "${2:-1}"
}

# choose ARRAY LIST: sets the array to the list, whose members must be in all_ARRAY.
choose() {
    local -n chosen=$1 known=all_$1
    local name
    IFS=, read -ra chosen <<<"$2"
    ((${#chosen[@]})) || die "--$1 needs a list" 2
    for name in "${chosen[@]}"; do
        [[ " ${known[*]} " == *" $name "* ]] || die "'$name' is not one of: ${known[*]}" 2
    done
}

options=$(getopt -n bench -o h \
    -l suites:,collectors:,workloads:,rounds:,warm-ups:,size:,build:,out:,help -- "$@") || exit 2
eval "set -- $options"
while [[ $1 != -- ]]; do
    case $1 in
    --suites | --collectors | --workloads) choose "${1#--}" "$2" ;;
    --rounds) rounds=$2 ;;
    --warm-ups) warm_ups=$2 ;;
    --size) size=$2 ;;
    --build) build=$2 ;;
    --out) out=$2 ;;
    *) usage && exit ;;
    esac
    shift 2
done
(($# == 1)) || die "'$2' is not an option; try --help" 2
[[ $rounds =~ ^[1-9][0-9]*$ ]] || die "--rounds is a number, at least 1" 2
[[ $warm_ups =~ ^(0|[1-9][0-9]*)$ ]] || die "--warm-ups is a number" 2
[[ $size == small || $size == standard ]] || die "--size is small or standard" 2
[[ -x $build/tenure && -x $build/bench/pauses ]] || die "run \`make bench\`, which builds first"

out=${out:-$build/bench/results}
mkdir -p "$out"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
source "$here/measure.sh"
source "$here/suites.sh"

: >"$out/results.jsonl"
for suite in "${suites[@]}"; do "suite_$suite"; done

machine="$(nproc) cores of $(lscpu | sed -n 's/^Model name: *//p' | head -n 1)"
jq -rs -L "$here" --arg method "Size $size, $rounds rounds, warm-ups $warm_ups, on $machine." \
    'include "report"; markdown($method)' "$out/results.jsonl" | tee "$out/report.md"
jq -rs -L "$here" 'include "chart"; chart' "$out/results.jsonl" >"$out/chart.svg"
[[ -s $out/chart.svg ]] || rm "$out/chart.svg"
echo "The results are in $(realpath "$out")." >&2
