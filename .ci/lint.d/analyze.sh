#!/usr/bin/env bash
# Lints the JavaScript of the HTML report and of its test, and checks the report's types.
set -euo pipefail
cd "$(dirname "$0")/../.."
command -v npm >/dev/null || scripts/setup.sh <(echo npm)

tools=$PWD/build-javascript
npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$tools" \
    eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0 typescript@5.9.3
cat >"$tools/eslint.config.mjs" <<'CONFIG'
import js from "@eslint/js";
import globals from "globals";
export default [
    js.configs.recommended,
    {
        languageOptions: { sourceType: "script", globals: globals.browser },
        rules: { eqeqeq: "error", "prefer-const": "error", "max-len": ["error", 100] },
    },
];
CONFIG

page=tool/analyze/show/page/page.js
"$tools/node_modules/.bin/eslint" --config "$tools/eslint.config.mjs" "$page" tests/analyze/probe.js
"$tools/node_modules/.bin/tsc" --noEmit --strict --allowJs --checkJs --target es2023 \
    --lib es2023,dom "$page"
