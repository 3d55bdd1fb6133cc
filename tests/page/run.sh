#!/usr/bin/env bash
# run.sh TENURE chromium|firefox [FOLDER OF FURTHER LOGS]: the page's tests in one browser.
set -euo pipefail
here=$(dirname "$0")
export TENURE=$1 BROWSER=$2 FURTHER_LOGS=${3:-}

if ! command -v "$BROWSER" "$BROWSER-esr" "$BROWSER-browser" >/dev/null ||
    ! command -v pdftotext >/dev/null; then
    echo "skipped: it needs $BROWSER and poppler-utils"
    exit 77
fi
"$here/install.sh"
exec node "$here/all.test.js"
