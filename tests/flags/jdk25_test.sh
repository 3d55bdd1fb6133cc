#!/bin/sh
# Usage: jdk25_test.sh TENURE. Each product flag of the JDK in JDK25_HOME is known.
set -u
[ -n "${JDK25_HOME:-}" ] || {
    echo "skipped: JDK25_HOME is not set"
    exit 77
}
unset TENURE_OPTIONS

flags=$("$JDK25_HOME/bin/java" -XX:+PrintFlagsFinal -version 2>/dev/null |
    awk '$3 == "=" { print $1 == "bool" ? "-XX:-" $2 : "-XX:" $2 "=1" }')
[ "$(echo "$flags" | wc -l)" -gt 400 ] || exit 1
! for flag in $flags; do "$1" flags "$flag" 2>&1 >/dev/null; done | grep 'unknown flag'
