// The charts: true to the data, whatever the pointer and the keys do.

import assert from "node:assert/strict";
import { test } from "node:test";
import { parallelLog } from "./logs.js";
import {
    analyze,
    chart,
    drag,
    inspected,
    madeUp,
    page,
    press,
    textOf,
    textsOf,
    typeRange,
    typedRange,
} from "./reader.js";

const spike = () =>
    madeUp(
        "spike.log",
        parallelLog(600, (pause) => {
            if (pause.number === 300) pause.ms = 1865;
            if (pause.number === 301) pause.gapMs = 1;
        }),
    );

test("the time axis shows the log's clock, or uptime in one unit", async () => {
    await analyze(
        madeUp(
            "days.log",
            parallelLog(220, (pause) => (pause.gapMs = 3600e3)),
        ),
    );
    assert.deepEqual((await chart("Pauses")).times.slice(0, 2), ["2025-03-02", "2025-03-03"]);
    await typeRange("2025-03-03 23:00", "2025-03-04 03:00");
    assert.deepEqual((await chart("Pauses")).times.slice(0, 5), [
        "23:00",
        "2025-03-03",
        "23:30",
        "00:00",
        "2025-03-04",
    ]);
    await press("Show uptime");
    const { times, values } = await chart("Pauses");
    for (const labels of [times, values])
        assert.equal(new Set(labels.map((label) => label.split(" ")[1])).size, 1);
});

test("the pointer picks by height as well as by time", async () => {
    await analyze(spike());
    const dots = (await chart("Pauses")).series.young.flat();
    const top = dots.reduce((a, b) => (b.y < a.y ? b : a));
    await page.mouse.move(Math.round(top.x) + 5, Math.round(top.y) + 2);
    assert.match((await textsOf(".readout")).join(""), /^Young pause, 1,865 ms 2025-03-01 10:04/);
    await page.mouse.move(Math.round(top.x), Math.round(dots[301].y));
    assert.match((await textsOf(".readout")).join(""), /^Young pause, [\d.]+ ms/);
});

test("no drag loses the data, and there is always a way back", async () => {
    await analyze(spike());
    await press("Show uptime");
    const whole = await typedRange();
    const all = await chart("Pauses");
    await drag("Pauses", [0.5, 0.1], [0.5, 0.7]);
    assert.deepEqual(await chart("Pauses").then(({ series }) => series), all.series);

    await drag("Pauses", [0.15, 0.5], [0.35, 0.5]);
    const quiet = await typedRange();
    assert.equal(all.values.at(-1), "2,000 ms");
    assert.equal((await chart("Pauses")).values.at(-1), "20 ms");

    await page.keyboard.down("Shift");
    await drag("Pauses", [0.1, 0.5], [0.95, 0.5]);
    await page.keyboard.up("Shift");
    const panned = await typedRange();
    assert.equal(panned[0], whole[0]);
    assert.ok(Math.abs(panned[1] - panned[0] - (quiet[1] - quiet[0])) < 0.002);

    await press("Back");
    assert.deepEqual(await typedRange(), quiet);
    await press("Show all");
    assert.deepEqual(await typedRange(), whole);
});

test("keys zoom, pan, and read and open points", async () => {
    await analyze(spike());
    await press("Show uptime");
    const whole = await typedRange();
    await (await chart("Pauses")).plot.focus();
    const afterKey = async (key) => (
        await page.keyboard.press(key),
        (await textsOf(".readout")).join("")
    );
    const first = await afterKey("ArrowRight");
    assert.notEqual(await afterKey("ArrowRight"), first);
    assert.equal(await afterKey("ArrowLeft"), first);
    assert.match(await afterKey("ArrowUp"), /1,865 ms/);
    assert.match(await afterKey("+"), /1,865 ms/);
    const [from, to] = await typedRange();
    assert.ok(Math.abs((to - from) * 2 - (whole[1] - whole[0])) < 0.01);

    await page.keyboard.press("Enter");
    assert.match(await inspected(), /line 301/);
    await page.keyboard.press("Escape");
    await page.keyboard.down("Shift");
    await page.keyboard.press("ArrowRight");
    await page.keyboard.up("Shift");
    assert.ok((await typedRange())[0] > from);
    await page.keyboard.press("0");
    assert.deepEqual(await typedRange(), whole);
});

test("among 200,000 pauses, the heap's line bends where the heap did", async () => {
    const line = (i, kb) => `${i}.000: [GC ${kb + 50000}K->${kb}K(900000K), 0.0010000 secs]`;
    const lines = Array.from({ length: 200000 }, (_, i) => line(i + 1, i + 1 < 123457 ? 1e5 : 5e5));
    await analyze(madeUp("step.log", lines));
    await typeRange("123450.5", "123460.5");
    const pauses = (await chart("Pauses")).series.young.flat();
    assert.equal(pauses.length, 10);
    const [corners] = (await chart("Heap")).series["after collection"];
    const firstHigh = corners.find(({ y }) => y < corners[0].y);
    assert.ok(Math.abs(firstHigh.x - pauses[6].x) < 1);
    assert.equal(await textOf("#limits"), "");
});
