#!/usr/bin/env bash
# The page, in headless Chromium.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
here=$(dirname "$logs")
browser=$(command -v chromium || command -v chromium-browser) || skip "chromium is not installed"

# render LOG: leaves the page's final DOM in ./dom, with the results of probe.js in it.
render() {
    analyze 0 "$1" --html report.html --json
    { cat report.html && echo '<script>' && cat "$here/probe.js" && echo '</script>'; } >probed.html
    "$browser" --headless --no-sandbox --disable-gpu --disable-background-networking \
        --user-data-dir="$scratch/profile" --window-size=1280,2000 --enable-logging=stderr \
        --dump-dom "file://$scratch/probed.html" >dom 2>console
    ! grep :CONSOLE console || fail "the page logged errors"
}

markup='</script><img src=x onerror=document.title=1><!--'
{
    cat "$logs/g1-details.log"
    echo "9.000: [GC pause ($markup) (young) 9M->1M(64M), 0.5 secs]"
} >'<b>.log'
render '<b>.log'
has dom 'data-charts="4"'
has dom 'data-zoomed="4"'
has dom 'data-reset="4"'
has dom '<code>long-pause</code>'
has dom '<td>Object Copy</td>'
has dom "<dd>$(figure .pauses.count)<small>"
has dom '<td>&lt;/script&gt;&lt;img src=x'
has dom '&lt;b&gt;.log'
lacks dom '<img src="x"'

# A long log stays a small page, and keeps its worst pauses even when they are neighbours.
awk 'BEGIN {
    for (i = 1; i <= 100000; i++)
        printf "%d.000: [GC 900K->100K(2000K), %.4f secs]\n", i,
            i == 70001 ? 0.9 : i == 70002 ? 0.8 : (1 + i * 7 % 50) / 1e4
}' >long.log
render long.log
has dom 'data-longest="900,800,5"'
(($(wc -c <report.html) < 600000)) || fail "the page has $(wc -c <report.html) bytes"
