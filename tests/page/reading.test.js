// The page on paper, on a phone and in the dark; and logs that are tiny, huge or hostile.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import { launch } from "./browsers.js";
import { g1Log, parallelLog } from "./logs.js";
import {
    BROWSER,
    analyze,
    chart,
    inspected,
    madeUp,
    page,
    press,
    rowsOf,
    sample,
    scratch,
    table,
    textOf,
    visit,
} from "./reader.js";

test("a table says how many rows it leaves out, and shows them when asked", async () => {
    await analyze(madeUp("many.log", g1Log(7500, 5)));
    const cycles = await table("Concurrent cycles");
    assert.match(await cycles.evaluate((section) => section.innerText), /The first 10 of 1,500/);
    for (let more; (more = await cycles.$("p button")); ) await more.evaluate((b) => b.click());
    assert.equal((await rowsOf("Concurrent cycles")).length, 1500);
});

test("A4 gets every finding, each chart to its end, the legends' colours and every row", async () => {
    const log = madeUp("paper.log", g1Log(600, 10), [
        "[600.000s] GC(600) Pause Full (System.gc()) 900M->400M(2048M) 2500.000ms",
    ]);
    const { findings, cycles } = await analyze(log);
    await page.$$eval("details", (all) => all.forEach((each) => (each.open = false)));
    const file = `${scratch}/paper.pdf`;
    await page.pdf({ path: file, format: "A4" });
    const text = `${execFileSync("pdftotext", ["-layout", file, "-"])}`;
    const words = text.replace(/\s+/g, " ");
    for (const { summary } of findings) assert.ok(words.includes(summary.slice(0, 30)), summary);
    assert.equal(text.match(/ completed +\d/g).length, cycles.completed);
    assert.match(text, /p99\.9 +Longest/);

    // The full pause is the last point, and the only red thing on the right: it and its key.
    const image = execFileSync("pdftoppm", ["-r", "100", "-l", "2", file], { maxBuffer: 1 << 26 });
    const redRows = new Set();
    for (let at = 0, number = 0; at < image.length; number++) {
        const [header, width, height] = /^P6\n(\d+) (\d+)\n255\n/.exec(
            image.toString("latin1", at, at + 30),
        );
        at += header.length;
        for (let pixel = 0; pixel < width * height; pixel++, at += 3) {
            const isRed = image[at] > 190 && image[at + 1] < 70 && image[at + 2] < 70;
            if (isRed && pixel % width > width * 0.85)
                redRows.add(number * height + Math.floor(pixel / width));
        }
    }
    assert.equal([...redRows].filter((row) => !redRows.has(row - 1)).length, 2);
    assert.equal((await rowsOf("Concurrent cycles")).length, 10);
});

async function openOnPhone(t) {
    t.after(() => page.setViewport({ width: 1280, height: 900 }));
    await page.setViewport({ width: 390, height: 800, hasTouch: true });
    await analyze(sample("g1-details.log"));
}

test("on a phone the page does not overflow, and words stay whole", async (t) => {
    await openOnPhone(t);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    const brokenWords = await page.$$eval("td, th, dt, h2, h3", (cells) =>
        cells
            .flatMap((cell) => [...cell.childNodes])
            .filter((node) => node instanceof Text)
            .flatMap((node) =>
                [...node.data.matchAll(/\w+/g)].filter(({ 0: word, index }) => {
                    const range = new Range();
                    range.setStart(node, index);
                    range.setEnd(node, index + word.length);
                    return range.getClientRects().length > 1;
                }),
            )
            .map(String),
    );
    assert.deepEqual(brokenWords, []);
});

const skip = BROWSER === "firefox" && "Firefox refuses the touches that Puppeteer makes";
test("a tap opens a pause, and a swipe over a chart scrolls the page", { skip }, async (t) => {
    await openOnPhone(t);
    const { box, series } = await chart("Pauses");
    const [[dot]] = series.full;
    await page.touchscreen.tap(Math.round(dot.x), Math.round(dot.y));
    assert.match(await inspected(), /^Full pause/);
    await press("Close");
    await chart("Pauses");

    const scrolled = await page.evaluate(() => scrollY);
    const [x, y] = [box.x + 200, box.y + 150].map(Math.round);
    await page.touchscreen.touchStart(x, y);
    for (let step = 1; step <= 5; step++)
        await page.touchscreen.touchMove(x + 2 * step, y - 25 * step);
    await page.touchscreen.touchEnd();
    assert.match(await textOf("#range"), /the whole log/);
    await page.waitForFunction((before) => scrollY > before, {}, scrolled);
});

test("a dark theme follows the reader's choice", async (t) => {
    const brightness = (tab) =>
        tab.evaluate(() =>
            [
                getComputedStyle(document.body).backgroundColor,
                getComputedStyle(document.querySelector("svg text")).fill,
            ].map((colour) => Number(colour.match(/\d+/))),
        );
    await analyze(sample("g1-details.log"));
    const [paper, ink] = await brightness(page);
    assert.ok(paper > 200 && ink < 100);

    let tab = page;
    if (BROWSER === "firefox") {
        const dark = await launch(BROWSER, {
            "layout.css.prefers-color-scheme.content-override": 0,
        });
        t.after(() => dark.close());
        await visit(["analyze", sample("g1-details.log")], (tab = await dark.newPage()));
    } else {
        t.after(() => page.emulateMediaFeatures([]));
        await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
    }
    const [darkPaper, darkInk] = await brightness(tab);
    assert.ok(darkPaper < 50 && darkInk > 150);
});

test("a log with no pauses says so, and one with a single pause shows it instead of charts", async () => {
    await analyze(madeUp("idle.log", ["[0.005s][info][gc] Using G1"]));
    assert.match(await textOf("body"), /holds no pauses/);
    assert.doesNotMatch(await textOf("body"), /No findings|0 ms/);

    await analyze(madeUp("one.log", parallelLog(1)));
    await page.waitForSelector(".lone pre");
    assert.match(await textOf(".lone"), /The only pause: Young pause.*PSYoungGen/s);
    assert.equal(await page.$("figure"), null);
});

test("log text stays text, and a program's own output stays out of the page", async () => {
    const markup = "</script><img src=x onerror=document.title=1><!--";
    const { file } = await analyze(
        madeUp("<b>.log", [
            "1.000: [GC pause (young) 9M->1M(64M), 0.1 secs]",
            `9.000: [GC pause (${markup}) (young)`,
            "connecting with password=hunter2",
            " 9M->1M(64M), 0.9 secs]",
        ]),
    );
    await press("900 ms");
    assert.equal((await inspected()).split(markup).length, 3);
    assert.match(await inspected(), /no known kind.* are left out/);
    assert.match(await textOf("#heading"), /<b>\.log/);
    assert.equal(await page.$("img"), null);

    const [{ lines }] = JSON.parse(
        /application\/json">(.*?)<\/script>/s.exec(readFileSync(file, "utf8"))[1],
    );
    const kept = lines.map(({ data }) => inflateSync(Buffer.from(data, "base64"))).join("");
    assert.ok(kept.includes("0.9 secs") && !kept.includes("hunter2"));
});
