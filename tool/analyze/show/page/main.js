// Puts the page together from the log, or the two logs, that html.c has put in it.

import { Chart, drawTogether } from "./chart.js";
import { comparisonOf } from "./comparison.js";
import { byId, element, fill } from "./dom.js";
import { eventSheet } from "./event_sheet.js";
import { figuresOf } from "./figures.js";
import { findingsOf } from "./findings.js";
import { counted, duration, grouped, isKnown, size } from "./format.js";
import { makeInteractive } from "./gestures.js";
import { showInspector } from "./inspector.js";
import { Log } from "./log.js";
import { TOPICS } from "./series.js";
import { tablesOf } from "./tables.js";
import { tilesOf } from "./tiles.js";
import { showToolbar } from "./toolbar.js";
import { View } from "./view.js";

const MOST_NAMED_FILES = 5;

/** @type {(view: View, log: Log) => string} */
const sideOf = ({ logs }, log) => (logs.length > 1 ? ["before", "after"][logs.indexOf(log)] : "");

/** @param {Log} log */
function headlineOf({ packed, report, runs }) {
    const span = isKnown(report.seconds) ? ` over ${duration(report.seconds * 1e3)}` : "";
    return `${packed.collector}${span}${runs.length > 1 ? ` in ${runs.length} JVM runs` : ""}`;
}

/** @param {Log} log */
function sourcesOf({ report, runs }) {
    const { files } = report.input;
    const more =
        files.length > MOST_NAMED_FILES ? ` and ${files.length - MOST_NAMED_FILES} more` : "";
    const version = runs.length === 1 && runs[0].version ? `, from ${runs[0].version}` : "";
    return files.slice(0, MOST_NAMED_FILES).join(", ") + more + version;
}

/** What a long log had to give up to fit in a page. @param {Log} log */
function limitsOf({ packed, details, hasAllDetails }) {
    const { unitKb, isThinned } = packed.events;
    const share = packed.quotedShare < 0.01 ? "" : `${Math.floor(packed.quotedShare * 100)}% of `;
    return [
        packed.quotedShare < 1 &&
            `Every pause is drawn, but only the evidence and the longest ${share}events have their text. `,
        !hasAllDetails && `${grouped(details.count)} events have their phases. `,
        unitKb > 1 && `In charts and zoomed figures, sizes are rounded to ${size(unitKb)}. `,
        isThinned && "Only the longest safepoints and concurrent phases are here.",
    ];
}

/** @param {View} view */
function showHeader(view) {
    const { logs } = view;
    document.title = logs.length > 1 ? "GC comparison" : `GC report: ${headlineOf(logs[0])}`;
    const sources = logs.map((log) =>
        logs.length > 1
            ? element(
                  "p",
                  element("b", `${sideOf(view, log)}: `),
                  `${sourcesOf(log)}; ${headlineOf(log)}`,
              )
            : element("p", sourcesOf(log)),
    );
    fill(byId("heading"), element("h1", document.title), ...sources);
    fill(byId("limits"), ...logs.flatMap(limitsOf));
    const lines = logs.map(
        ({ report: { input } }) =>
            `${counted(input.lines, "line")} (${grouped(input.unknown_lines)} of no known kind)`,
    );
    fill(byId("footer"), `Made by tenure from ${lines.join(" and ")}.`);
}

/** Returns false if there is nothing to draw. @param {View} view */
function showCharts(view) {
    const rows = TOPICS.map((topic) =>
        view.logs.map((log) => {
            const series = topic.seriesOf(log).filter(({ points }) => points.x.length > 0);
            return new Chart(view, log, topic, series);
        }),
    ).filter((charts) =>
        charts.some(
            ({ series, topic, log }) =>
                series.length > 0 && (topic.isTelling?.(series, log) ?? true),
        ),
    );
    for (const chart of rows.at(0) ?? []) chart.isFirst = true;
    fill(
        byId("plots"),
        ...rows.map((charts) => element("div.sides", ...charts.map((c) => c.figure))),
    );

    // Measuring between two drawings would make the browser lay the page out again.
    const measure = () => rows.flat().forEach((chart) => chart.measure());
    view.on(["range", "drawing", "subject"], () => {
        measure();
        rows.forEach(drawTogether);
    });
    rows.flat().forEach(makeInteractive);
    new ResizeObserver(() => {
        const [first] = rows.flat();
        if (!view.isPrinting && first && first.width !== first.frame.clientWidth)
            view.announce("drawing");
    }).observe(byId("plots"));
    return rows.length > 0;
}

/** A chart of one pause would say nothing, so the page shows the pause. @param {View} view */
function showLonePauses(view) {
    for (const log of view.logs.filter(({ report }) => report.pauses.count === 1)) {
        const { title, parts } = eventSheet(log, log.longestFirst.rows[0]);
        const heading = ["The only pause", sideOf(view, log)].filter(Boolean).join(" ");
        byId("charts").before(
            element("section.lone", element("h2", `${heading}: ${title}`), ...parts),
        );
    }
}

/** @param {View} view */
function showFigures(view) {
    const { logs } = view;
    const lengths = logs.map(() => new Map());
    view.on(["range"], () => {
        const sides = logs.map((log) => figuresOf(log, view.range));
        fill(
            byId("figures"),
            logs.length > 1
                ? comparisonOf(view, sides)
                : element("dl.tiles", ...tilesOf(view, logs[0], sides[0])),
        );
        const tables = logs.map((log, i) =>
            element(
                "div.tables",
                logs.length > 1 && element("h2.wide", `Tables, ${sideOf(view, log)}`),
                ...tablesOf(view, log, sides[i], lengths[i]),
            ),
        );
        fill(byId("tables"), ...tables);
    });
}

/** Paper gets every finding opened, whole tables, and charts of its own width.
 * @param {View} view */
function followPrinting(view) {
    /** @type {HTMLDetailsElement[]} */
    let closed = [];
    /** @param {boolean} isPrinting */
    function switchTo(isPrinting) {
        if (isPrinting === view.isPrinting) return;
        if (isPrinting)
            closed = [...document.querySelectorAll("details")].filter(({ open }) => !open);
        for (const details of closed) details.open = isPrinting;
        view.isPrinting = isPrinting;
        view.announce("range");
    }
    addEventListener("beforeprint", () => switchTo(true));
    addEventListener("afterprint", () => switchTo(false));
}

async function main() {
    /** @type {import("./data").PackedLog[]} */
    const packed = JSON.parse(byId("data").textContent ?? "");
    const view = new View(await Promise.all(packed.map((log) => Log.open(log))));
    const { logs } = view;
    showHeader(view);
    showInspector(view);
    const findings = logs.map((log) =>
        findingsOf(view, log, logs.length > 1 ? `, ${sideOf(view, log)}` : ""),
    );
    fill(byId("findings"), ...findings);
    document.body.classList.toggle(
        "has-aside",
        logs.length === 1 && logs[0].report.findings.length > 0,
    );
    document.body.classList.toggle("comparing", logs.length > 1);

    showLonePauses(view);
    document.body.classList.toggle("no-charts", !showCharts(view));
    if (view.length > 0) showToolbar(view);
    showFigures(view);
    followPrinting(view);
    byId("status").remove();
    byId("report").hidden = false;
    view.announce("range");
    // While the reader takes it in, make the sums that the first zoom would have to wait for.
    requestAnimationFrame(() =>
        setTimeout(() => logs.forEach((log) => figuresOf(log, [1, log.length])), 50),
    );
}

main().catch((error) => {
    const problem = `This report could not be shown; it needs a browser of 2023 or later. ${error}`;
    document.body.prepend(element("p.notice", problem));
    throw error;
});
