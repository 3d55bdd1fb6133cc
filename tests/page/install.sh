#!/usr/bin/env bash
# Installs what package-lock.json lists, unless that has been done. Building Tenure needs none of it.
set -euo pipefail
cd "$(dirname "$0")"
command -v npm >/dev/null || ../../scripts/setup.sh <(echo npm)

exec 9<package.json
flock 9 # the two browsers' tests start together
[[ node_modules/.package-lock.json -nt package-lock.json ]] ||
    npm ci --silent --no-audit --no-fund --ignore-scripts
