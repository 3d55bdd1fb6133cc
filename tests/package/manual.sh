#!/usr/bin/env bash
# manual.sh TENURE: the man page has every option that --help has, and completion offers the same.
source "$(dirname "$0")/../run/check.sh"
tenure=$1

sed 's/\\-/-/g' "$project/tool/tenure.1" >manual
expect 0 "$tenure" --help
mapfile -t commands < <(sed -nE 's/^  (\w+) .*/\1/p' out)
((${#commands[@]} >= 2)) || fail "--help lists no commands"
for command in "${commands[@]}"; do
    has manual "tenure $command"
    expect 0 "$tenure" "$command" --help
    while read -r option; do has manual "$option\b"; done < <(grep -oE -- '--[a-z][a-z-]+' out)
done

# completes LINE WORD...
completes() {
    # shellcheck disable=SC2016 # for the inner shell
    expect 0 bash -c 'source "$1"; COMP_LINE=$3 COMP_POINT=${#3} COMP_WORDBREAKS=" =:"
        _tenure "$2"; printf "%s\n" "${COMPREPLY[@]}" | LC_ALL=C sort -u | xargs' \
        bash "$project/tool/tenure.bash" "$tenure" "$1"
    [[ $(<out) == "${*:2}" ]] || fail "'$1' does not complete to: ${*:2}"
}

touch cat.heap cat.log
completes 'tenure r' run
completes 'tenure run ca' cache cache2 cat.heap
completes 'tenure run cache --s' --size
completes 'tenure run cache --size s' small standard
completes 'tenure run cache -XX:+UseG1' +UseG1GC
completes 'tenure flags -XX:MaxGCP' MaxGCPauseMillis=
completes 'tenure flags -verb' -verbose:gc
completes 'tenure c' compare
completes 'tenure analyze gc.log --f' --fail-if --follow --from
completes 'tenure compare a b --fail-if futile' futile-cycles
