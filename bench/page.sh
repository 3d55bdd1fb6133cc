#!/usr/bin/env bash
# The size of a report page of many pauses, and how long it takes to make, to open and to zoom.
# Usage: bench/page.sh [PAUSES [ROUNDS [COLLECTOR]]]      (needs GNU time, npm and a browser)
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
"$root/tests/page/install.sh"
exec node "$root/tests/page/benchmark.js" "${TENURE:-$root/build/tenure}" "$@"
