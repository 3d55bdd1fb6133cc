#!/bin/bash
# files.sh SCHEME: the command line, exit statuses, and source files as people save them.
set -euo pipefail
scheme=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# check STATUS OUTPUT FILE...
check() {
    local status=0 output
    output=$("$scheme" "${@:3}" 2>&1 </dev/null) || status=$?
    [ "$status" = "$1" ] && [ "$output" = "$2" ] && return
    echo "scheme ${*:3}: expected status $1 and '$2', got $status and '${output:0:300}'"
    exit 1
}

echo '(define greeting "hello")' >first.scm
echo '(display greeting) (exit 3) (display "not reached")' >second.scm
check 3 hello first.scm second.scm
check 1 'error: unbound variable: greeting' second.scm
check 1 'error: cannot open file (No such file or directory): "absent.scm"' absent.scm
check 1 'error: cannot use file (Is a directory): "."' .
[ "$("$scheme" <. 2>&1)" = 'error: cannot use file (Is a directory): "standard input"' ]

printf '\xef\xbb\xbf#!/usr/bin/env scheme\r\n; caf\xe9\r\n(write "a\r\n\xc3\xa9")\r\n\r\n' >windows.scm
check 0 '"a\né"' windows.scm
printf '(display 1)\n(display "caf\xe9")\n' >latin1.scm
check 1 'error: read: latin1.scm:2: the text is not UTF-8' latin1.scm
printf '(display 1)\r\r(display\r 2\r' >unclosed.scm
check 1 'error: read: unclosed.scm:3: this ( is never closed' unclosed.scm
head -c 1000000 /dev/zero | tr '\0' '(' >nested.scm
check 1 'error: expression is nested too deeply' nested.scm

echo "(define (nest n) (do ((i 0 (+ i 1)) (x 1 (list '- x))) ((= i n) x)))
      (display (equal? (nest 300000) (nest 300000)))
      (display (string-length (with-output-to-string (lambda () (write (nest 30000))))))
      (eval (nest 300000))" >deep.scm
check 1 '#t120001error: expression is nested too deeply' deep.scm

echo '(define (forever n) (let ((a n) (b n) (c n) (d n) (e n) (f n)) (+ 1 (forever n))))
      (display (guard (e (#t (error-object-message e))) (forever 0)))' >forever.scm
check 0 'stack overflow' forever.scm

# Small objects fill every region, and a global keeps them.
echo "(define big '()) (do () (#f) (set! big (cons 1 big))) (set! big #f) 'alive" >hoard.scm
[ "$(TENURE_OPTIONS='-XX:+UseG1GC -Xmx32m -XX:G1HeapRegionSize=4m' "$scheme" <hoard.scm 2>&1)" = \
    $'error: out of memory\nalive' ]

TENURE_OPTIONS=-XX:+NoSuchFlag "$scheme" first.scm 2>refused.txt && exit 1
grep -q NoSuchFlag refused.txt
if "$scheme" windows.scm >/dev/full 2>/dev/null; then echo "lost output went unreported"; exit 1; fi
