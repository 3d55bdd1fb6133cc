# Bash completion for tenure. Options, workloads and flags come from the command itself.

# Prints every heap flag as it is typed: -XX:+Name and -XX:-Name, or -XX:Name=.
_tenure_heap_flags() {
    printf '%s\n' -Xms -Xmx -Xmn -Xloggc: -Xlog:gc -verbose:gc
    TENURE_OPTIONS='' "$1" flags --all --json 2>/dev/null | sed 's/}.*//; s/^{"flags":{//' | tr , '\n' |
        sed -nE 's/^"(\w+)":(true|false)$/-XX:+\1\n-XX:-\1/p; s/^"(\w+)":.*/-XX:\1=/p'
}

# _tenure_candidates PROGRAM COMMAND PREVIOUS CURRENT
_tenure_candidates() {
    case $2:$3:$4 in
    :*) echo run flags analyze compare --help --version ;;
    analyze:--fail-if:* | compare:--fail-if:*) "$1" analyze --help 2>/dev/null | sed '1,/^Findings:/d' ;;
    run:--size:*) echo small standard ;;
    run:--heap:*) echo fixed default ;;
    run:--roots:*) echo frames conservative ;;
    run:*:-[Xv]* | flags:*:-[Xv]*) _tenure_heap_flags "$1" ;;
    *:*:-*) echo --help && "$1" "$2" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+' ;;
    run:*) "$1" run --help 2>/dev/null | sed -nE 's/^  (\w+) +[0-9]+ MB.*/\1/p' ;;
    esac
}

_tenure() {
    # COMP_WORDS breaks at : and =, which heap flags are full of.
    local line=${COMP_LINE:0:COMP_POINT} words command=
    local current=${line##*[[:space:]]}
    read -ra words <<<"${line%"$current"}"
    ((${#words[@]} < 2)) || command=${words[1]}

    local candidates
    candidates=$(_tenure_candidates "${1/#\~/$HOME}" "$command" "${words[-1]}" "$current")
    mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$current")
    if [[ $command == run && $current != -* && ${words[-1]} != --@(size|roots|heap) ]]; then
        compopt -o filenames -o plusdirs 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -X '!*.heap' -- "$current")
    fi
    [[ ${COMPREPLY[0]:-} != @(*[=:]|-Xm?) ]] || compopt -o nospace 2>/dev/null
    # Bash replaces only what follows the last colon.
    if [[ $current == *:* && ${COMP_WORDBREAKS:-} == *:* ]]; then
        COMPREPLY=("${COMPREPLY[@]#"${current%:*}:"}")
    fi
}

complete -o default -F _tenure tenure
