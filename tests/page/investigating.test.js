// Everything leads somewhere: from a finding to a time, a pause and a line of the log.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { g1Log, parallelLog } from "./logs.js";
import {
    analyze,
    chart,
    inspected,
    madeUp,
    page,
    press,
    rowsOf,
    sample,
    table,
    textOf,
    textsOf,
    tile,
    typeRange,
    visit,
} from "./reader.js";

const linesOf = (log) => readFileSync(log, "utf8").trimEnd().split("\n");
const quoted = async () => (await inspected(), textsOf("#inspector pre code"));

test("a finding marks its stretch, zooms to it and opens its evidence", async () => {
    const log = madeUp(
        "slow.log",
        parallelLog(400, (pause) => {
            if (pause.number >= 200 && pause.number < 220) pause.ms = 900 + pause.number;
        }),
    );
    const { findings } = await analyze(log);
    const finding = findings.find(({ id }) => id === "long-pause");
    if (finding !== findings[0]) await press(finding.title, "summary");
    await press(finding.title, "summary");
    assert.equal((await chart("Pauses")).mark, undefined);
    await press(finding.title, "summary");
    const { mark, series, box } = await chart("Pauses");
    const slow = series.young.flat().filter(({ y }) => y < box.y + box.height / 2);
    assert.equal(slow.length, 20);
    assert.ok(slow.every(({ x }) => x >= mark[0] && x <= mark[1]));
    assert.ok(mark[1] - mark[0] < box.width / 4);

    await page.$$eval("details[open] .stretch button:not(.link)", (all) => all.at(-1).click());
    assert.ok(parseInt((await tile("Pauses")).split("\n")[1]) < 60);
    const { line } = finding.evidence[0];
    await press(`line ${line}`, "details[open] .evidence button");
    assert.deepEqual(await quoted(), [linesOf(log)[line - 1]]);
    assert.match(await inspected(), /Clock\s+2025-03-01 10:0\d:\d\d\.\d{3} UTC\+01:00/);
});

test("a pause opens to its cause, sizes, phases and its own lines, in both formats", async () => {
    for (const [name, first, last] of [
        ["g1-details.log", /\[GC pause /, /\[Times: /],
        ["jdk25-g1-gc-star.log", /gc,start.*Pause Young/, /User=/],
    ]) {
        await analyze(sample(name));
        const row = await (
            await table("Pauses by kind")
        ).$("::-p-xpath(.//tr[td[1]='young']//button)");
        await row.click();
        assert.match(
            await inspected(),
            /Cause\s+G1 Evacuation Pause.*heap\t[\d.]+M\t[\d.]+M.*(Object Copy|Evacuate Collection Set)\t[\d.]+ ms/s,
        );
        const lines = await quoted();
        assert.match(lines[0], first);
        assert.match(lines.at(-1), last);
        const start = linesOf(sample(name)).indexOf(lines[0]);
        assert.deepEqual(lines, linesOf(sample(name)).slice(start, start + lines.length));
        await press("Next");
        assert.notDeepEqual(await quoted(), lines);
    }
});

test("a failure is named, in the table and with its text", async () => {
    await analyze(sample("cms-concurrent-mode-failure.log"));
    assert.match((await rowsOf("Longest pauses")).join("\n"), /full,concurrent mode failure/);
    const [[dot]] = (await chart("Pauses")).series["concurrent mode failure"];
    await page.mouse.click(Math.round(dot.x), Math.round(dot.y));
    assert.match(
        await inspected(),
        /^Full pause: concurrent mode failure.*\(concurrent mode failure\): /s,
    );
});

test("a cycle opens to its phases and pauses on a time line, and they open too", async () => {
    await analyze(madeUp("cycles.log", g1Log(30, 10)));
    await (await (await table("Concurrent cycles")).$("button")).click();
    assert.deepEqual(await textsOf(".timeline td:first-child"), [
        "young-initial-mark pause",
        "Concurrent Mark",
        "remark pause",
        "cleanup pause",
        "mixed pause",
    ]);
    const lefts = await page.$$eval(".timeline button", (all) => all.map((bar) => bar.offsetLeft));
    assert.deepEqual(
        lefts,
        [...new Set(lefts)].sort((a, b) => a - b),
    );
    await (await page.$$(".timeline button"))[2].click();
    assert.match((await quoted()).at(-1), /GC\(1\) Pause Remark \d+M/);
});

test("a cycle whose start the log lacks is shown as partial", async () => {
    await analyze(madeUp("partial.log", [...g1Log(30, 10)].slice(4)));
    const outcomes = (await rowsOf("Concurrent cycles")).map((row) => row[2]);
    assert.deepEqual(outcomes, ["completed, partial", "completed", "completed"]);
});

test("stalls and long safepoints are drawn, count as lost time, and open", async () => {
    await analyze(
        madeUp("zgc.log", [
            "[0.010s] Using The Z Garbage Collector",
            "[1.000s] GC(0) Pause Mark Start 0.020ms",
            '[1.001s] Safepoint "ZMarkStart", Time since last: 1 ns, Reaching safepoint: 9000 ns, At safepoint: 30000 ns, Total: 39000 ns',
            '[5.000s] Safepoint "Cleanup", Time since last: 1 ns, Reaching safepoint: 2999000000 ns, At safepoint: 1000000 ns, Total: 3000000000 ns',
            "[7.000s] Allocation Stall (main) 1000.000ms",
            "[9.000s] GC(0) Concurrent Mark 8000.000ms",
            "[9.001s] GC(0) Pause Mark End 0.020ms",
            "[10.000s] GC(0) Garbage Collection (Allocation Rate) 900M(90%)->500M(50%)",
        ]),
    );
    assert.match(await tile("Throughput"), /60\.0%/);
    const { series } = await chart("Stalls and safepoints");
    assert.deepEqual(
        Object.values(series).map((dots) => dots.length),
        [1, 1],
    );
    const [[, corner]] = Object.values(series)[1];
    await page.mouse.click(Math.round(corner.x) + 60, Math.round(corner.y) + 40);
    assert.match(await inspected(), /^Safepoint Cleanup, 3.00 s.*Reaching safepoint: 2999000000/s);
    assert.equal((await rowsOf("Concurrent cycles"))[0][2], "completed");
});

test("runs are told apart: lines break, and figures name their run", async () => {
    await analyze(
        madeUp(
            "runs.log",
            parallelLog(900),
            parallelLog(1800, (pause) => (pause.gapMs += 1000)),
        ),
    );
    const { series } = await chart("Heap");
    assert.equal(series["in use"].length, 2);
    assert.deepEqual(
        (await rowsOf("JVM runs")).map((row) => [row[0], row[4]]),
        [
            ["run 1", "900"],
            ["run 2", "1,800"],
        ],
    );
    assert.match(await tile("Live data"), /^Live data, run \d/);
    await typeRange("100", "200");
    assert.match(await textOf(".problem"), /choose a run first/);
    await page.select("select", "run 1");
    assert.match(await textOf("#range"), /cover run 1, /);
    assert.match(await tile("Pauses"), /\b900\b/);
    assert.match(await textOf("#findings"), /^Findings of run 1/);
});

test("live data has one answer, and a trend line", async () => {
    const { live_data, findings } = await analyze(
        madeUp(
            "leak.log",
            parallelLog(2000, (pause) => {
                pause.isFull = pause.number % 100 === 99;
                pause.liveKb = 200000 + pause.number * 400;
            }),
        ),
    );
    assert.equal(findings[0].id, "leak");
    assert.match(await tile("Live data"), /976\.2M\s+last measured; growing/);
    assert.ok((await textOf("#findings")).includes(live_data.summary));
    const { series } = await chart("Heap");
    const [[start, end]] = series["its trend"];
    const slope = (end.y - start.y) / (end.x - start.x);
    for (const { x, y } of series["live data"].flat())
        assert.ok(Math.abs(start.y + slope * (x - start.x) - y) < 2);
});

test("a comparison shows both logs on the same scales, and zooms both", async () => {
    const before = madeUp(
        "before.log",
        parallelLog(200, (pause) => (pause.ms = 100)),
    );
    const after = madeUp(
        "after.log",
        parallelLog(100, (pause) => (pause.ms = 25)),
    );
    await visit(["compare", before, after]);
    const changes = () => textOf(".tiles");
    assert.match(await changes(), /Longest pause\s+−75%\s+100 ms → 25.0 ms/);
    const sides = [await chart("Pauses, before"), await chart("Pauses, after")];
    assert.deepEqual(sides[0].values, sides[1].values);
    const [longer, shorter] = sides.map(
        ({ series: { young } }) => young.at(-1)[0].x - young[0][0].x,
    );
    assert.ok(shorter / longer > 0.4 && shorter / longer < 0.5);
    const [[dot]] = sides[1].series.young;
    await page.mouse.click(Math.round(dot.x), Math.round(dot.y));
    assert.match(await inspected(), /^After: Young pause, 25.0 ms/);
    await press("Zoom in");
    assert.match(await tile("Pauses"), /\s(9\d|10\d) → [45]\d$/);
});
