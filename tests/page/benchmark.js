// The size of a page of many pauses, and how long it takes to make, to open and to zoom.
// `make bench-page` runs it: node benchmark.js TENURE [PAUSES [ROUNDS [COLLECTOR]]]

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { findBrowser, launch, showPage } from "./browsers.js";
import { g1Log, parallelLog, writeLog, zgcLog } from "./logs.js";

const [tenure, pauses = 1e6, rounds = 5, collector = ""] = process.argv.slice(2);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const megabytes = (file) => (statSync(file).size / 1e6).toFixed(2);

/** In the page: the time from navigation, and from each click, to the next frame on the screen. */
async function timePage() {
    // The second frame begins only when the first has been painted.
    const nextFrame = () =>
        new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    await nextFrame();
    const openMs = performance.now();
    const zoomsMs = [];
    const form = document.querySelector("#controls form");
    const moves = [...document.querySelectorAll("#moves button")];
    const press = (name) => () => moves.find((button) => button.textContent === name).click();
    // The costliest zoom comes first: to all but the first ten seconds.
    const nearlyAll = () => ((form.from.value = "10"), form.requestSubmit());
    for (const zoom of [
        nearlyAll,
        ...Array(6).fill(press("Zoom in")),
        ...Array(6).fill(press("Back")),
    ]) {
        await new Promise((done) => setTimeout(done, zoomsMs.length > 0 ? 200 : 1000));
        const start = performance.now();
        zoom();
        await nextFrame();
        zoomsMs.push(performance.now() - start);
    }
    return { openMs, zoomsMs };
}

/** In the page: opens the longest pauses and all evidence, and counts those that have their text. */
async function countQuotes() {
    const links = document.querySelectorAll(".evidence button, #tables .wide:first-child .link");
    let quoted = 0;
    for (const link of links) {
        link.click();
        while (document.querySelector(".quote:empty"))
            await new Promise((done) => setTimeout(done));
        if (document.querySelector("#inspector pre code")) quoted++;
    }
    return `${quoted} of ${links.length} worst pauses and pieces of evidence have their text`;
}

async function timeBrowser(name, file) {
    const browser = await launch(name);
    const results = [];
    for (let round = 0; round < rounds; round++) {
        const page = await browser.newPage();
        await showPage(page, file);
        results.push(await page.evaluate(timePage));
        if (round === 0) console.log(`  ${name}: ${await page.evaluate(countQuotes)}`);
        await page.close();
    }
    await browser.close();
    const zooms = results[0].zoomsMs.map((_, i) =>
        median(results.map(({ zoomsMs }) => zoomsMs[i])),
    );
    const [open, middle, slowest] = [
        median(results.map(({ openMs }) => openMs)),
        median(zooms),
        Math.max(...zooms),
    ].map(Math.round);
    console.log(
        `  ${name}: opens in ${open} ms; zooms in ${middle} ms, at the slowest ${slowest} ms`,
    );
}

const logs = {
    "Parallel, JDK 8, with details and dates": () =>
        parallelLog(Number(pauses), (pause) => pause.number % 1e5 === 500 && (pause.ms = 900)),
    "G1, unified, with phases, cycles and safepoints": () => g1Log(Number(pauses), 100),
    "ZGC, with phases": () => zgcLog(Number(pauses)),
};
const scratch = mkdtempSync(`${tmpdir()}/tenure-page-`);
try {
    for (const [title, lines] of Object.entries(logs)) {
        if (!title.startsWith(collector)) continue;
        const [log, page] = [writeLog(`${scratch}/gc.log`, lines()), `${scratch}/page.html`];
        console.log(`${title}: a log of ${megabytes(log)} MB`);
        const format = "  made in %e s with %M KB of memory";
        const command = ["-f", format, tenure, "analyze", log, "--html", page];
        execFileSync("time", command, { stdio: ["ignore", "ignore", process.stdout] });
        console.log(`  the page has ${megabytes(page)} MB`);
        for (const name of ["chromium", "firefox"].filter(findBrowser))
            await timeBrowser(name, page);
    }
} finally {
    rmSync(scratch, { recursive: true });
}
