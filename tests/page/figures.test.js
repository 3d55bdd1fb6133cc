// A zoom must show the figures that --from and --to give.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { test } from "node:test";
import { g1Log, parallelLog } from "./logs.js";
import {
    BROWSER,
    FURTHER_LOGS,
    SAMPLES,
    TENURE,
    analyze,
    drag,
    inspected,
    madeUp,
    page,
    press,
    rowsOf,
    sample,
    textOf,
    tile,
    typeRange,
    typedRange,
} from "./reader.js";

/** Live data, cycles and runs are left out: they reach back before the range. */
const shownFigures = () =>
    page.$$eval(".tiles > div, #tables section", (parts) =>
        parts
            .map((part) => part.innerText.replace(/\s+/g, " "))
            .filter(
                (text) => !/^(Live data|Concurrent cycles|JVM runs|[\d,]+ (unread|gap))/.test(text),
            )
            .filter((text) => !text.includes("of the whole log")),
    );

/** The report has three decimals and the page's own figures more, so a last digit may differ. */
function assertAlike(actual, expected, message) {
    const NUMBER = /\d[\d,]*\.\d+|\d+(?= ms|K)/g;
    const numbers = expected.map((text) => text.match(NUMBER) ?? []);
    const evened = actual.map((text, part) => {
        let count = 0;
        return text.replace(NUMBER, (number) => {
            const other = numbers[part]?.[count++] ?? "";
            const [a, b] = [number, other].map((digits) => Number(digits.replace(/[,.]/g, "")));
            return number.length === other.length && Math.abs(a - b) <= 1 ? other : number;
        });
    });
    assert.deepEqual(evened, expected, message);
}

async function assertSameAsOptions(log, ...options) {
    const zoomed = await shownFigures();
    assert.ok(zoomed.length > 0);
    await analyze(log, ...options);
    assertAlike(zoomed, await shownFigures());
}

test("a drag gives the figures of --from and --to, and both say what they cover", async () => {
    const log = madeUp("g1.log", g1Log(20000, 40));
    await analyze(log);
    assert.match(await textOf("#range"), /cover the whole log: [\d.]+ s to [\d,.]+ s/);
    const whole = await tile("Pauses");
    await drag("Heap", [0.3, 0.5], [0.8, 0.55]);
    assert.notEqual(await tile("Pauses"), whole);
    const [from, to] = await typedRange();
    assert.match(
        await textOf("#range"),
        new RegExp(`cover [\\d,]+\\.${from.toFixed(3).slice(-3)} s to `),
    );
    await assertSameAsOptions(log, "--from", `${from}`, "--to", `${to}`);
    assert.match(await textOf("#range"), new RegExp(`within --from ${from} s --to ${to} s: `));
});

test("typed dates give the figures of --from and --to", async () => {
    const log = madeUp("dates.log", parallelLog(10000));
    await analyze(log);
    await typeRange("2025-03-01 10:30", "2025-03-01 11:45:10");
    assert.match(await textOf("#range"), /2025-03-01 10:30:00.000 to 2025-03-01 11:45:10.000/);
    await assertSameAsOptions(log, "--from", "2025-03-01T10:30", "--to", "2025-03-01T11:45:10");
});

test("a range in one of two runs gives the figures of --run", async () => {
    const log = madeUp("two.log", g1Log(300, 40), g1Log(600, 30));
    await analyze(log);
    await page.select("select", "run 2");
    await typeRange("1m", "5m");
    await assertSameAsOptions(log, "--run", "2", "--from", "1m", "--to", "5m");
});

test("a range that makes no sense is refused", async () => {
    await analyze(sample("g1-details.log"));
    for (const [from, to, problem] of [
        ["soon", "1", /Type a time/],
        ["0.3", "0.2", /must end after/],
        ["2h", "3h", /outside the log/],
    ]) {
        await typeRange(from, to);
        assert.match(await textOf(".problem"), problem);
        assert.match(await textOf("#range"), /the whole log/);
    }
});

test("a long log keeps every pause, and the text of its worst and of all evidence", async () => {
    const log = madeUp(
        "long.log",
        parallelLog(450000, (pause) => {
            if (pause.number === 300000 || pause.number === 300001)
                pause.ms = 5000 + pause.number / 1000;
        }),
    );
    const { file, findings } = await analyze(log);
    assert.ok(statSync(file).size < 10e6);
    assert.match(
        await textOf("#limits"),
        /only the evidence and the longest \d+% of events have their text/,
    );
    const longest = (await rowsOf("Longest pauses")).slice(0, 2);
    assert.deepEqual(
        longest.map((row) => row.at(-1)),
        ["line 300002", "line 300001"],
    );
    const evidence = findings.flatMap((finding) => finding.evidence);
    assert.ok(evidence.length > 0);
    await page.$$eval("details", (all) => all.forEach((each) => (each.open = true)));
    for (const { line } of evidence) {
        await press(`line ${line}`, ".evidence button");
        assert.match(await inspected(), /\[PSYoungGen: /);
        await page.keyboard.press("Escape");
    }

    await typeRange("20h", "80h");
    const options = ["--from", "20h", "--to", "80h", "--json"];
    const { pauses } = JSON.parse(execFileSync(TENURE, ["analyze", log, ...options]));
    assert.match(
        await tile("Pauses"),
        new RegExp(`${pauses.count.toLocaleString("en")}\\s+${pauses.full} full`),
    );
    assert.match(await tile("Longest pause"), new RegExp(`p99 ${pauses.p99_ms.toFixed(1)} ms`));
});

const logsIn = (folder) =>
    existsSync(folder)
        ? readdirSync(folder)
              .filter((name) => name.endsWith(".log"))
              .map((name) => `${folder}/${name}`)
        : [];

const realLogs =
    BROWSER === "chromium"
        ? [SAMPLES, FURTHER_LOGS].flatMap(logsIn)
        : ["g1-all.log", "cms-all.log", "jdk25-g1-gc-star.log"].map(sample);
for (const log of realLogs) {
    test(`${log.split("/").at(-1)} is shown whole, and zooms like --from and --to`, async () => {
        const { pauses, runs } = await analyze(log);
        assert.doesNotMatch(
            await textOf("body"),
            /NaN|undefined|Infinity|\bnull\b|could not be shown/,
        );
        const paths = await page.$$eval("path", (all) => all.map((each) => each.getAttribute("d")));
        assert.doesNotMatch(paths.join(), /NaN|Infinity/);
        if (pauses.count === 0) return;
        await page.$$eval(".tiles .link", ([longest]) => longest.click());
        assert.match(await inspected(), new RegExp(`line ${pauses.longest[0].line}\\b`));
        assert.ok(await page.$(`#inspector [data-line="${pauses.longest[0].line}"]`));

        const { run, start_s, end_s } = runs.list[0];
        const middle = pauses.longest.find((pause) => pause.run === run)?.time_s;
        if (pauses.count < 3 || !middle || end_s - start_s < 0.02) return;
        const [from, to] = [(start_s + middle) / 2 - 0.001, (middle + end_s) / 2 + 0.001].map((s) =>
            s.toFixed(3),
        );
        if (from <= start_s + 0.001) return;
        await page.$eval(
            "form",
            (form, ...range) => {
                if (document.querySelector("select")) {
                    document.querySelector("select").selectedIndex = 1;
                    document.querySelector("select").dispatchEvent(new Event("change"));
                }
                [form.from.value, form.to.value] = range;
                form.requestSubmit();
            },
            from,
            to,
        );
        await assertSameAsOptions(
            log,
            ...(runs.count > 1 ? ["--run", `${run}`] : []),
            "--from",
            from,
            "--to",
            to,
        );
    });
}
