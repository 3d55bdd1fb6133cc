// Uses a page as a reader would: by its words, with a real pointer and real keys.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, afterEach } from "node:test";
import { fileURLToPath } from "node:url";
import { launch, showPage, writePage } from "./browsers.js";
import { writeLog } from "./logs.js";

export const { TENURE, BROWSER, FURTHER_LOGS } = process.env;
export const SAMPLES = fileURLToPath(new URL("../analyze/logs", import.meta.url));
export const scratch = mkdtempSync(`${tmpdir()}/tenure-page-`);
export const sample = (name) => path.join(SAMPLES, name);
export const madeUp = (name, ...logs) => writeLog(path.join(scratch, name), ...logs);

const browser = await launch(BROWSER);
export const page = await browser.newPage();
const errors = [];
page.on("pageerror", (error) => errors.push(error));
page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
afterEach(() => assert.deepEqual(errors.splice(0), []));
after(async () => {
    await browser.close();
    rmSync(scratch, { recursive: true });
});

let pages = 0;

/** Shows the page that tenure makes with these arguments, and returns its JSON report. */
export async function visit(args, tab = page) {
    const file = path.join(scratch, `page-${++pages}.html`);
    const report = writePage(TENURE, file, args);
    await showPage(tab, file);
    return { ...report, file };
}

export const analyze = (...args) => visit(["analyze", ...args]);

export const textOf = (selector) => page.$eval(selector, (element) => element.innerText);
export const textsOf = (selector) =>
    page.$$eval(selector, (elements) => elements.map((element) => element.textContent));

async function find(selector, text) {
    const found = await page.evaluateHandle(
        (...[all, start]) =>
            [...document.querySelectorAll(all)].find((each) => each.textContent.startsWith(start)),
        selector,
        text,
    );
    assert.ok(found.asElement(), `no ${selector} starts with "${text}"`);
    await found.evaluate((element) => element.scrollIntoView({ block: "center" }));
    return found;
}

export const press = async (text, selector = "button") => (await find(selector, text)).click();
export const tile = async (name) => (await find(".tiles div", name)).evaluate((e) => e.innerText);
export const table = (title) => find("#tables section", title);
export const rowsOf = async (title) =>
    (await table(title)).$$eval("tbody tr", (rows) =>
        rows.map((row) => [...row.cells].map((cell) => cell.textContent)),
    );

/** What the inspector says, once it has the log's text. */
export async function inspected() {
    await page.waitForFunction(() => !document.querySelector("#inspector[hidden], .quote:empty"));
    return textOf("#inspector");
}

export async function typeRange(from, to) {
    for (const [name, text] of Object.entries({ from, to })) {
        await page.$eval(`input[name=${name}]`, (input) => (input.focus(), input.select()));
        await page.keyboard.type(`${text}`);
    }
    await page.keyboard.press("Enter");
}

/** The range that the form shows, in seconds. */
export const typedRange = () =>
    page.$$eval("form input", (all) => all.map((i) => parseFloat(i.value)));

/** A chart's box and labels, and the corners of each line of each series, on the screen. */
export async function chart(title) {
    const figure = await find("figure", title);
    const seen = await figure.evaluate((element) => {
        const { x, y, width, height } = element.querySelector("svg").getBoundingClientRect();
        const labels = (axis) =>
            [...element.querySelectorAll(`${axis} text`)].map((t) => t.textContent);
        const cornersOf = (line) =>
            [...line.matchAll(/(?:^|L)([\d.-]+) ([\d.-]+)/g)].map((m) => ({
                x: x + +m[1],
                y: y + +m[2],
            }));
        const series = [...element.querySelectorAll("path")].map((each) => [
            each.dataset.name,
            each.getAttribute("d").split("M").slice(1).map(cornersOf),
        ]);
        const mark = element.querySelector(".mark rect")?.getBoundingClientRect();
        return {
            box: { x, y, width, height },
            times: labels(".x-axis"),
            values: labels(".y-axis"),
            series: Object.fromEntries(series),
            mark: mark && [mark.left, mark.right],
        };
    });
    return { ...seen, plot: await figure.$(".plot") };
}

/** Between two points given as shares of a chart's width and height. */
export async function drag(title, from, to) {
    const { box } = await chart(title);
    const at = ([across, down]) =>
        [box.x + across * box.width, box.y + down * box.height].map(Math.round);
    await page.mouse.move(...at(from));
    await page.mouse.down();
    await page.mouse.move(...at(to), { steps: 3 });
    await page.mouse.up();
}
