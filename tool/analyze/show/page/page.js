// Draws the report that html.c has put in the page. Text from a log only ever becomes text nodes.
"use strict";

/**
 * @typedef {Record<string, any>} Item A part of the report, which docs/analyzer.md describes.
 * @typedef {number[]} Row A run's number, a time, and the values that html.c lists.
 * @typedef {[title: string, cell: (item: Item) => string, isText?: boolean]} Column
 * @typedef {{name: string, color: string, points: Point[], options?: object}} Series
 * @typedef {{x: number, y: number | null, note?: string}} Point
 * @typedef {object} Data
 * @property {string} collector
 * @property {Item} report
 * @property {string[]} kinds
 * @property {string[]} outcomes
 * @property {Row[]} runs
 * @property {Row[]} pauses
 * @property {Row[]} heap
 * @property {Row[]} rates
 * @property {Row[]} live
 * @property {Row[]} cycles
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");
const report = data.report;
const hasTimes = report.seconds !== null;

/**
 * @param {string} tag A tag name, optionally with a class: "p.hint".
 * @param {(Node | string)[]} children
 */
function element(tag, ...children) {
    const [name, className] = tag.split(".");
    const made = document.createElement(name);
    if (className) made.className = className;
    made.append(...children);
    return made;
}

// ---- Numbers, in the same units as the text report

/** @type {(value: number | null, digits?: number) => string} */
const fixed = (value, digits = 3) => (value === null ? "–" : value.toFixed(digits));

/** @param {number | null} kb */
function size(kb) {
    if (kb === null) return "–";
    if (Math.abs(kb) < 1024) return `${kb.toFixed(0)}K`;
    return Math.abs(kb) < 10 * 2 ** 20 ? `${fixed(kb / 1024, 1)}M` : `${fixed(kb / 2 ** 20, 1)}G`;
}

/** @param {number | null} ms */
function duration(ms) {
    if (ms === null) return "–";
    if (ms < 2e3) return `${fixed(ms, ms < 10 ? 3 : 1)} ms`;
    if (ms < 600e3) return `${fixed(ms / 1e3, 1)} s`;
    if (ms < 7200e3) return `${fixed(ms / 60e3, 1)} min`;
    return ms < 72 * 3600e3 ? `${fixed(ms / 3600e3, 1)} h` : `${fixed(ms / 86400e3, 1)} days`;
}

/** @param {string} text A size or duration, to lose its trailing zeroes for an axis. */
const brief = (text) => text.replace(/(\.\d*?)0+(?!\d)/, "$1").replace(/\.(?!\d)/, "");

/** @param {Item} item */
const place = (item) =>
    report.input.files.length > 1 ? `${item.file}:${item.line}` : `line ${item.line}`;

// ---- Headline and findings

function showHeadline() {
    const { pauses, throughput, allocation, promotion, heap, input } = report;
    const span = hasTimes ? ` over ${duration(report.seconds * 1e3)}` : "";
    const runs = report.runs.count > 1 ? ` in ${report.runs.count} JVM runs` : "";
    document.title = byId("title").textContent = `GC report: ${data.collector}${span}${runs}`;
    const more = input.files.length > 5 ? ` and ${input.files.length - 5} more` : "";
    byId("files").textContent = input.files.slice(0, 5).join(", ") + more;
    byId("footer").textContent =
        `Made by tenure analyze from ${input.lines} lines, ${input.unknown_lines} of them of no ` +
        "known kind. Charts by dygraphs (MIT licence).";

    const worst = throughput.worst_window;
    const figures = [
        ["Pauses", `${pauses.count}`, `${pauses.full} full, ${duration(pauses.total_ms)} in all`],
        ["Longest pause", duration(pauses.max_ms), `p99 ${duration(pauses.p99_ms)}`],
        throughput.percent !== null && [
            "Throughput",
            `${fixed(throughput.percent)}%`,
            worst ? `${fixed(worst.percent)}% in the worst ${worst.seconds} s` : "",
        ],
        allocation.kb_per_s !== null && [
            "Allocation",
            `${size(allocation.kb_per_s)}/s`,
            promotion.kb_per_s === null ? "" : `${size(promotion.kb_per_s)}/s promoted`,
        ],
        heap.peak_kb !== null && ["Peak heap", size(heap.peak_kb), `of ${size(heap.capacity_kb)}`],
        report.live_data.samples > 0 && [
            "Live data",
            size(report.live_data.last_kb),
            `at first ${size(report.live_data.first_kb)}`,
        ],
    ];
    for (const [name, value, note] of figures.filter((figure) => figure !== false)) {
        const figure = element("dd", value, element("small", note));
        byId("figures").append(element("div", element("dt", name), figure));
    }
}

function showFindings() {
    if (report.findings.length === 0) byId("findings").append(element("p.healthy", "No findings."));
    for (const finding of report.findings) {
        const evidence = finding.evidence.map((/** @type {Item} */ piece) =>
            element("li", element("code", place(piece)), ` ${piece.text}`),
        );
        byId("findings").append(
            element(
                "article",
                element("h3", finding.title, element("code", finding.id)),
                element("p", finding.summary),
                element("ul", ...evidence),
                element("p", element("b", "Next: "), finding.next_step),
            ),
        );
    }
}

// ---- Charts. Runs stand end to end on one axis, each with its own times.

/** @type {Map<number, {run: number, left: number, shift: number}>} */
const runs = new Map();
let axisEnd = data.runs[0]?.[1] ?? 0;
for (const [run, start, end] of data.runs) {
    runs.set(run, { run, left: axisEnd, shift: axisEnd - start });
    axisEnd += Math.max(end - start, 0.001);
}
const axisStart = data.runs[0]?.[1] ?? 0;
const wholeAxis = [axisStart, axisEnd + (axisEnd - axisStart) / 200];
const runStarts = [...runs.values()];

/** @type {(row: Row, column?: number) => number} */
const xOf = (row, column = 1) => row[column] + (runs.get(row[0])?.shift ?? 0);

/** @type {(x: number, digits: number) => string} */
function timeLabel(x, digits) {
    const run = runStarts.findLast((start) => start.left <= x) ?? runStarts[0];
    const time = x - run.shift;
    const label = hasTimes ? `${Number(time.toFixed(digits))} s` : `line ${time.toFixed(0)}`;
    return runs.size > 1 ? `run ${run.run}, ${label}` : label;
}

/** @type {any[]} */
const charts = [];
let isZooming = false;

/** @param {number[]} range */
function zoomAll(range) {
    if (isZooming) return;
    isZooming = true;
    for (const chart of charts) {
        const [from, to] = chart.xAxisRange();
        if (from !== range[0] || to !== range[1]) chart.updateOptions({ dateWindow: range });
    }
    byId("reset").toggleAttribute("disabled", range[0] <= wholeAxis[0] && range[1] >= wholeAxis[1]);
    isZooming = false;
}

/** @type {(canvas: CanvasRenderingContext2D, area: Item, chart: any) => void} */
function drawRunBorders(canvas, area, chart) {
    canvas.fillStyle = "#8a94a1";
    for (const { left } of runStarts.slice(1, 200))
        canvas.fillRect(chart.toDomXCoord(left), area.y, 1, area.h);
}

/**
 * dygraphs wants one table, with a row for each x and a column for each series.
 * @param {Series[]} series
 */
function tabulate(series) {
    /** @type {{cells: (number | null)[], note?: string}[]} */
    const rows = [];
    series.forEach(({ points }, column) =>
        points.forEach(({ x, y, note }) => {
            const cells = [x, ...series.map((_, other) => (other === column ? y : null))];
            if (y !== null) rows.push({ cells, note });
        }),
    );
    rows.sort((a, b) => Number(a.cells[0]) - Number(b.cells[0]));
    return rows.filter((row, i) => {
        const next = rows[i + 1];
        if (next?.cells[0] !== row.cells[0] || row.note) return true;
        next.cells = next.cells.map((cell, column) => cell ?? row.cells[column]);
        return false;
    });
}

/**
 * @param {string} title
 * @param {Series[]} allSeries
 * @param {(value: number) => string} format
 * @param {{isLow?: boolean, isBinary?: boolean}} [looks]
 */
function addChart(title, allSeries, format, { isLow = false, isBinary = false } = {}) {
    const series = allSeries.filter(({ points }) => points.some(({ y }) => y !== null));
    if (series.length === 0) return;
    const rows = tabulate(series);
    const legend = element("div.legend");
    const plot = element("div.chart");
    plot.classList.toggle("low", isLow);
    const caption = element("figcaption", element("h3", title), legend);
    byId("charts").append(element("figure", caption, plot));

    /** @param {typeof rows[0]} [row] The one under the pointer. */
    const showLegend = (row) => {
        const entries = series.flatMap(({ name, color }, column) => {
            const value = row?.cells[column + 1];
            if (value === null) return [];
            const dot = element("i");
            dot.style.background = color;
            return [element("span", dot, value === undefined ? name : `${name} ${format(value)}`)];
        });
        const when = row ? [timeLabel(Number(row.cells[0]), 3), row.note] : [];
        legend.replaceChildren(when.filter(Boolean).join(", "), ...entries);
    };
    showLegend();

    const options = {
        labels: ["time", ...series.map(({ name }) => name)],
        colors: series.map(({ color }) => color),
        series: Object.fromEntries(series.map(({ name, options }) => [name, options ?? {}])),
        dateWindow: wholeAxis,
        includeZero: true,
        connectSeparatedPoints: true,
        legend: "never",
        strokeWidth: 1.3,
        gridLineColor: "#e6e9ed",
        axisLineColor: "#b8c0ca",
        axes: {
            x: {
                axisLabelFormatter: (/** @type {number} */ x) => timeLabel(x, 3),
                axisLabelWidth: 120,
                pixelsPerLabel: 110,
            },
            y: {
                axisLabelFormatter: (/** @type {number} */ y) => brief(format(y)),
                axisLabelWidth: 62,
                pixelsPerLabel: 28,
                labelsKMG2: isBinary,
            },
        },
        underlayCallback: drawRunBorders,
        /** @type {(chart: any, isFirst: boolean) => unknown} */
        drawCallback: (chart, isFirst) =>
            isFirst || zoomAll(chart.isZoomed("x") ? chart.xAxisRange() : wholeAxis),
        /** @type {(event: Event, x: number, points: Item[], row: number) => void} */
        highlightCallback: (_event, _x, _points, row) => showLegend(rows[row]),
        unhighlightCallback: () => showLegend(),
    };
    const { Dygraph } = /** @type {any} */ (window);
    charts.push(new Dygraph(plot, rows.map(({ cells }) => cells), options));
}

/** @type {(rows: Row[], column: number) => Point[]} */
const pointsOf = (rows, column) => rows.map((row) => ({ x: xOf(row), y: row[column] }));

/** @param {number} pointSize */
const dots = (pointSize) => ({ strokeWidth: 0, drawPoints: true, pointSize });

const [BLUE, RED, GREEN, ORANGE, GREY] = ["#2f6fc4", "#d0342c", "#23905a", "#e08a1e", "#8a94a1"];
const OTHER_COLORS = ["#8557c9", GREEN, "#12a3b4", "#b5578f", "#8a7a22", GREY];

function pauseSeries() {
    /** @type {Record<string, string>} */
    const colors = { young: BLUE, mixed: ORANGE, full: RED, degenerated: RED };
    const kinds = [...new Set(data.pauses.map((row) => row[3]))].sort((a, b) => a - b);
    const others = kinds.filter((kind) => !colors[data.kinds[kind]]);
    return kinds.map((kind) => ({
        name: data.kinds[kind],
        color: colors[data.kinds[kind]] ?? OTHER_COLORS[others.indexOf(kind) % OTHER_COLORS.length],
        points: data.pauses
            .filter((row) => row[3] === kind)
            .map((row) => ({ x: xOf(row), y: row[2], note: `line ${row[4]}` })),
        options: dots(colors[data.kinds[kind]] === RED ? 3.5 : 2.5),
    }));
}

/** Each cycle is a bar that is as wide, and as high, as it was long. */
function cycleSeries() {
    /** @type {Record<string, string>} */
    const colors = { completed: GREEN, aborted: RED, unfinished: GREY };
    return data.outcomes.map((name, outcome) => ({
        name,
        color: colors[name],
        points: data.cycles
            .filter((row) => row[3] === outcome)
            .flatMap((row) => [
                { x: xOf(row), y: (row[2] - row[1]) * 1e3, note: `line ${row[4]}` },
                { x: xOf(row, 2), y: 0, note: "end" },
            ]),
        options: { stepPlot: true, fillGraph: true, fillAlpha: 0.35 },
    }));
}

function showCharts() {
    addChart(
        "Heap",
        [
            { name: "capacity", color: GREY, points: pointsOf(data.heap, 4) },
            { name: "before collection", color: "#9dbfeb", points: pointsOf(data.heap, 2) },
            { name: "after", color: BLUE, points: pointsOf(data.heap, 3) },
            { name: "class metadata", color: OTHER_COLORS[0], points: pointsOf(data.heap, 5) },
            { name: "live data", color: ORANGE, points: pointsOf(data.live, 2), options: dots(3) },
        ],
        size,
        { isBinary: true },
    );
    addChart("Pauses", pauseSeries(), duration);
    addChart(
        "Rates",
        [
            { name: "allocation", color: BLUE, points: pointsOf(data.rates, 2) },
            { name: "promotion", color: ORANGE, points: pointsOf(data.rates, 3) },
        ],
        (kb) => `${size(kb)}/s`,
        { isLow: true, isBinary: true },
    );
    if (hasTimes) addChart("Concurrent cycles", cycleSeries(), duration, { isLow: true });

    byId("charts").hidden = charts.length === 0;
    byId("reset").addEventListener("click", () => zoomAll(wholeAxis));
    if (data.pauses.length < report.pauses.count)
        byId("hint").append(
            ` Of ${report.pauses.count} pauses, the ${data.pauses.length} drawn are the longest ` +
                "overall and in each stretch; --from and --to give more detail.",
        );
}

// ---- Tables

/** @type {(title: string, items: Item[], columns: Column[]) => void} */
function addTable(title, items, columns) {
    if (items.length === 0) return;
    /** @type {(tag: string, text: (column: Column) => string) => HTMLElement} */
    const row = (tag, text) =>
        element("tr", ...columns.map((c) => element(c[2] ? tag : `${tag}.number`, text(c))));
    const table = element(
        "table",
        element("thead", row("th", ([name]) => name)),
        element("tbody", ...items.map((item) => row("td", ([, cell]) => cell(item)))),
    );
    const tag = columns.length > 5 ? "section.wide" : "section";
    byId("tables").append(element(tag, element("h2", title), table));
}

/** @type {(title: string, key: string) => Column} */
const textColumn = (title, key) => [title, (item) => `${item[key] ?? "–"}`, true];
/** @type {(title: string, key: string, digits?: number) => Column} */
const numberColumn = (title, key, digits) => [title, (item) => fixed(item[key], digits)];
/** @type {(title: string, key: string) => Column} */
const sizeColumn = (title, key) => [title, (item) => size(item[key])];
/** @type {Column} */
const placeColumn = ["Where", place, true];

/** @param {string[]} names */
const timeColumns = (...names) => [
    numberColumn("count", "count", 0),
    ...names.map((name) => numberColumn(name, `${name.replace(".", "")}_ms`)),
];

function showPauseTables() {
    const { pauses } = report;
    const spread = timeColumns("total", "mean", "p50", "p90", "p95", "p99", "p99.9", "max");
    const totals = [textColumn("Name", "name"), ...timeColumns("total", "mean", "max")];
    const all = pauses.by_kind.length > 1 ? [{ ...pauses, name: "all" }] : [];
    const kinds = [...all, ...pauses.by_kind];
    addTable("Pauses by kind (ms)", kinds, [textColumn("Kind", "name"), ...spread]);
    addTable("Pauses by cause (ms)", pauses.by_cause, [textColumn("Cause", "name"), ...spread]);
    addTable("Longest pauses", pauses.longest, [
        textColumn("Kind", "kind"),
        textColumn("Cause", "cause"),
        textColumn("Main phase", "phase"),
        placeColumn,
        numberColumn("At (s)", "time_s"),
        numberColumn("ms", "ms"),
    ]);
    addTable("Phases of pauses (ms)", report.phases, totals);
    addTable("Concurrent phases (ms)", report.concurrent_phases, totals);
    const stops = [
        { ...report.safepoints, name: "safepoints, pauses included" },
        { ...report.stalls, name: "allocation stalls" },
    ];
    addTable("Other stops (ms)", stops.filter(({ count }) => count > 0), totals);
}

function showOtherTables() {
    const amounts = [
        { ...report.allocation, name: "allocated" },
        { ...report.promotion, name: "promoted" },
        { ...report.old_freed, name: "old freed" },
    ];
    const sizes = [sizeColumn("Mean", "mean_kb"), sizeColumn("Max", "max_kb")];
    addTable("Memory per collection", amounts.filter(({ total_kb }) => total_kb !== null), [
        textColumn("", "name"),
        ...sizes,
        sizeColumn("Total", "total_kb"),
    ]);
    addTable("Survivors by age", report.survivors.ages, [textColumn("Age", "age"), ...sizes]);
    const span = [numberColumn("From (s)", "start_s"), numberColumn("To (s)", "end_s")];
    addTable("Concurrent cycles", report.cycles.list, [
        placeColumn,
        textColumn("Outcome", "outcome"),
        ...span,
        numberColumn("Pauses", "pauses", 0),
        numberColumn("Mixed", "mixed_pauses", 0),
        numberColumn("Paused (ms)", "pause_ms"),
    ]);
    const runList = report.runs.list.map((/** @type {Item} */ run) => ({ ...run, ...run.pauses }));
    addTable("JVM runs", runList, [
        textColumn("Run", "run"),
        textColumn("Collector", "collector"),
        textColumn("Version", "version"),
        textColumn("Source", "source"),
        textColumn("First event", "date"),
        placeColumn,
        ...span,
        numberColumn("Pauses", "count", 0),
        numberColumn("Full", "full", 0),
        numberColumn("Longest (ms)", "max_ms"),
    ]);
    addTable(`Unreadable records: ${report.unreadable.count}`, report.unreadable.list, [
        placeColumn,
        textColumn("Why", "reason"),
    ]);
}

showHeadline();
showFindings();
showPauseTables();
showOtherTables();
showCharts(); // last: the tables may bring a scroll bar, which changes the charts' width
