#!/usr/bin/env bash
# Runs every formatter and linter, on a build/ that has tests and benchmarks, as `make lint` makes.
# With --fix-format, it only rewrites the C and C++ files.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

# files PATTERN...: the project's own files, separated by NULs.
files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

if [[ ${1:-} == --fix-format ]]; then
    files '*.c' '*.h' '*.cpp' | xargs -0 clang-format -i
    exit
fi

format() { files '*.c' '*.h' '*.cpp' | xargs -0 clang-format --dry-run --Werror; }
# One file at a time: given several, clang-tidy 14 mixes up their va_list functions.
tidy() {
    files '*.c' '*.cpp' | xargs -0 -P "$(nproc)" -n 1 clang-tidy -p build --quiet 2>&1 |
        sed -E '/^[0-9]+ warnings? generated/d'
}
shell() { files '*.sh' '*.bash' .ci/run | xargs -0 shellcheck --external-sources --source-path=SCRIPTDIR; }
python() { files '*.py' | xargs -0 --no-run-if-empty flake8 --max-line-length=100; }
python_types() { files '*.py' | xargs -0 --no-run-if-empty mypy --strict --no-error-summary; }
manual() { files 'tool/*.1' | xargs -0 --no-run-if-empty mandoc -T lint -W warning; }

shopt -s nullglob
failed=()
for check in format shell python python_types manual .ci/lint.d/*.sh tidy; do
    echo "lint: $check"
    "$check" || failed+=("$check")
done
((${#failed[@]} == 0)) || {
    echo "lint failed: ${failed[*]}" >&2
    exit 1
}
