#!/usr/bin/env bash
# Checks the format, the lint and the types of the page's JavaScript. With --fix-format, it only
# rewrites the files.
set -euo pipefail
cd "$(dirname "$0")/../.."
tests/page/install.sh
PATH=$PWD/tests/page/node_modules/.bin:$PATH
page=tool/analyze/show/page

format() { prettier --log-level warn --tab-width 4 --print-width 100 "$1" $page/*.{js,ts} tests/page/*.js; }
if [[ ${1:-} == --fix-format ]]; then
    format --write
    exit
fi

format --check
eslint --config tests/page/eslint.config.js $page/*.js tests/page/*.js
tsc --noEmit --strict --allowJs --checkJs --target es2023 --module es2022 \
    --moduleResolution bundler --lib es2023,dom,dom.iterable $page/*.js
