// What each chart shows of a log.

import { OUTCOMES } from "./cycles.js";
import { SECOND_US, duration, isKnown, rate, size } from "./format.js";
import { failureOf } from "./log.js";
import { between, firstWhere, gather, rowsWith, sortedOrder } from "./search.js";
import { DURATION_UNITS, RATE_UNITS, SIZE_UNITS } from "./ticks.js";
/** @import {Log, Range} from "./log.js" */
/** @import {Subject} from "./view.js" */

/**
 * @typedef {object} Points Sorted by x.
 * @property {Float64Array} x
 * @property {Float64Array} y
 * @property {Int32Array} id What each point stands for: as a rule, an event's row.
 *
 * @typedef {object} Series
 * @property {string} name
 * @property {string} colour One of page.css's.
 * @property {"line" | "dashes" | "dots" | "bars"} style
 * @property {Points} points
 * @property {(range: Range, pixels: number) => Points} [resample] Points for this very view.
 * @property {boolean} [isCeiling] Not worth flattening the others for.
 * @property {(id: number) => number} [endOf] The x at which a bar ends.
 * @property {(id: number, y: number) => string} [describe] Without it, points cannot be picked.
 * @property {(id: number) => Subject} [subjectOf]
 *
 * @typedef {object} Topic
 * @property {string} title
 * @property {import("./ticks.js").Units} units
 * @property {number} height
 * @property {(log: Log) => Series[]} seriesOf
 * @property {(series: Series[], log: Log) => boolean} [isTelling] False where a chart would be a
 *     single point or level.
 */

/** A safepoint is drawn if it lost this much time outside pauses. */
const LONG_SAFEPOINT_US = 10000;
const RATE_PIXELS = 4;
/** Stamps are in milliseconds, so the rate over less than this would be noise. */
const SHORTEST_RATE_US = 10000;

/** @type {(x: Float64Array, y: Float64Array, id: Int32Array) => Points} */
function sortedPoints(x, y, id) {
    let inOrder = 1;
    while (inOrder < x.length && x[inOrder - 1] <= x[inOrder]) inOrder++;
    if (inOrder >= x.length) return { x, y, id };
    const order = sortedOrder(x);
    return { x: gather(x, order), y: gather(y, order), id: order.map((i) => id[i]) };
}

/** @type {(x: Float64Array, y: Float64Array, rows: Int32Array) => Points} The rows must rise. */
const pointsAt = (x, y, rows) =>
    rows.length === x.length
        ? sortedPoints(x, y, rows)
        : sortedPoints(gather(x, rows), gather(y, rows), rows);

/** Leaves out the points in the middle of a level stretch, which change nothing in the line.
 * @param {Log} log
 * @param {Float64Array} column */
function levels({ runs, x: starts, ends }, column) {
    /** @type {number[][]} */
    const [x, rows] = [[], []];
    /** @type {(at: number, row: number) => unknown} */
    const add = (at, row) => (x.push(at), rows.push(row));
    for (const { firstRow, endRow } of runs) {
        let last = -1;
        for (let row = firstRow; row < endRow; row++) {
            if (Number.isNaN(column[row])) continue;
            if (last < 0) {
                add(starts[row], row);
            } else if (column[row] !== column[last]) {
                if (x.at(-1) !== ends[last]) add(ends[last], last);
                add(ends[row], row);
            }
            last = row;
        }
        if (last >= 0 && x.at(-1) !== ends[last]) add(ends[last], last);
    }
    const id = new Int32Array(rows);
    return sortedPoints(new Float64Array(x), gather(column, id), id);
}

/** The heap as it went: up to each collection, and down in it.
 * @param {Log} log
 * @param {Int32Array} rows */
function sawtooth({ x: starts, ends, events }, rows) {
    const [x, y] = [new Float64Array(2 * rows.length), new Float64Array(2 * rows.length)];
    const id = new Int32Array(2 * rows.length);
    for (let i = 0; i < rows.length; i++) {
        const row = (id[2 * i] = id[2 * i + 1] = rows[i]);
        // Rounded stamps can make a pause seem to start just before the last one ended.
        const overlapUs = i > 0 ? x[2 * i - 1] - starts[row] : 0;
        x[2 * i] = starts[row] + (overlapUs > 0 && overlapUs < 2000 ? overlapUs : 0);
        y[2 * i] = events.beforeKb[row];
        x[2 * i + 1] = Math.max(x[2 * i], ends[row]);
        y[2 * i + 1] = events.afterKb[row];
    }
    return sortedPoints(x, y, id);
}

/**
 * @param {Log} log
 * @param {(row: number, y: number) => string} describe
 * @returns {Pick<Series, "describe" | "subjectOf">}
 */
const ofEvents = (log, describe) => ({
    describe: (row, y) => `${log.titleOf(row)}, ${describe(row, y)}`,
    subjectOf: (row) => ({ log, row }),
});

/** @type {(log: Log) => Series[]} */
function liveSeries(log) {
    const { file, line, kb } = log.tables.live;
    const ids = rowsWith(kb);
    const ends = log.report.runs.list.flatMap(({ run, live_data: { line: fit } }) => {
        if (!isKnown(fit?.start_s) || !isKnown(fit.end_s)) return [];
        return [
            { x: log.xOf(run, fit.start_s * SECOND_US), y: fit.start_kb },
            { x: log.xOf(run, fit.end_s * SECOND_US), y: fit.end_kb },
        ];
    });
    const trend = {
        x: Float64Array.from(ends, ({ x }) => x),
        y: Float64Array.from(ends, ({ y }) => Math.max(0, y)),
        id: new Int32Array(ends.length),
    };
    return [
        {
            name: "live data",
            colour: "orange",
            style: "dots",
            points: pointsAt(log.liveX, kb, ids),
            describe: (_, y) => `live data ${size(y)}`,
            subjectOf: (i) => ({
                log,
                place: { file: log.report.input.files[file[i]], line: line[i] },
            }),
        },
        { name: "its trend", colour: "ink", style: "dashes", points: trend },
    ];
}

/** @type {Topic["seriesOf"]} */
function heapSeries(log) {
    const { beforeKb, afterKb, peakKb, capacityKb } = log.events;
    const [ends, rows] = [log.ends, rowsWith(afterKb)];
    const change = ofEvents(log, (row) => `heap ${size(beforeKb[row])} → ${size(afterKb[row])}`);
    const capacity = levels(log, capacityKb);
    return [
        { name: "capacity", colour: "grey", style: "line", points: capacity, isCeiling: true },
        {
            name: "in use",
            colour: rows.length > 1 ? "pale" : "blue",
            style: "line",
            points: sawtooth(log, rows),
            ...change,
        },
        {
            name: "after collection",
            colour: "blue",
            style: "line",
            points: pointsAt(ends, afterKb, rows.length > 1 ? rows : new Int32Array()),
        },
        {
            name: "peak in a cycle",
            colour: "purple",
            style: "dots",
            points: pointsAt(ends, peakKb, rowsWith(peakKb)),
            ...ofEvents(log, (_, y) => `peak ${size(y)}`),
        },
        ...liveSeries(log),
    ];
}

/** @type {(log: Log, name: string, colour: string, rows: Int32Array) => Series} */
const durationDots = (log, name, colour, rows) => ({
    name,
    colour,
    style: "dots",
    points: pointsAt(log.x, log.events.ms, rows),
    ...ofEvents(log, (_, ms) => duration(ms)),
});

/** A kind has the same colour in every log. The later ones are drawn on top. */
const KIND_COLOURS = new Map([
    ["young", "blue"],
    ["mark-start", "blue"],
    ["init-mark", "blue"],
    ["young-initial-mark", "teal"],
    ["initial-mark", "teal"],
    ["init-update-refs", "teal"],
    ["cleanup", "green"],
    ["final-update-refs", "green"],
    ["relocate-start", "green"],
    ["remark", "purple"],
    ["final-mark", "purple"],
    ["mark-end", "purple"],
    ["mixed", "orange"],
    ["degenerated", "orange"],
    ["full", "red"],
]);

/** @param {import("./data").Shape} shape */
export const colourOf = (shape) =>
    shape.failure ? "ink" : (KIND_COLOURS.get(shape.kind) ?? "grey");

/** @type {Topic["seriesOf"]} */
function pauseSeries(log) {
    /** @param {import("./data").Shape} shape */
    const groupOf = (shape) => shape.type === "pause" && (failureOf(shape) ?? shape.kind);
    const kinds = [...KIND_COLOURS.keys()];
    /** @param {import("./data").Shape} shape */
    const layerOf = (shape) => (shape.failure ? kinds.length : kinds.indexOf(shape.kind));
    const shapes = log.shapes.toSorted((a, b) => layerOf(a) - layerOf(b));
    return [...new Map(shapes.map((shape) => [groupOf(shape), colourOf(shape)]))].flatMap(
        ([name, colour]) =>
            name
                ? durationDots(
                      log,
                      name,
                      colour,
                      log.rowsOf((s) => groupOf(s) === name),
                  )
                : [],
    );
}

/** @type {Topic["seriesOf"]} */
function stopSeries(log) {
    const stalls = log.rowsOf(({ type }) => type === "stall");
    const safepoints = log.rowsOf(({ type }) => type === "safepoint");
    const long = safepoints.filter((row) => log.events.lostUs[row] >= LONG_SAFEPOINT_US);
    return [
        durationDots(log, "stall", "red", stalls),
        durationDots(log, "safepoint with 10 ms or more outside GC", "purple", long),
    ].map((series) => ({ ...series, style: "bars", endOf: (row) => log.ends[row] }));
}

/** @type {Topic["seriesOf"]} */
function cycleSeries(log) {
    const { cycles } = log;
    const { outcome, isPartial, us } = cycles.table;
    const ms = us.map((value) => value / 1000);
    /** @param {number} i */
    const groupOf = (i) => (isPartial[i] ? "partial" : OUTCOMES[outcome[i]]);
    const colours = { completed: "green", unfinished: "grey", partial: "teal", aborted: "red" };
    return Object.entries(colours).map(([name, colour]) => ({
        name,
        colour,
        style: "bars",
        points: pointsAt(
            cycles.x,
            ms,
            rowsWith(ms).filter((i) => groupOf(i) === name),
        ),
        endOf: (i) => cycles.end[i],
        describe: (i, y) => `cycle (${cycles.outcomeOf(i)}), ${duration(y)}`,
        subjectOf: (cycle) => ({ log, cycle }),
    }));
}

/** @type {(column: Float64Array, rows: Int32Array) => Float64Array} */
function runningTotals(column, rows) {
    const totals = new Float64Array(rows.length + 1);
    for (let i = 0; i < rows.length; i++) totals[i + 1] = totals[i] + (column[rows[i]] || 0);
    return totals;
}

/**
 * A level for each group of neighbouring collections, over the time that led up to them.
 * @param {Log} log
 * @param {Points} ends Of the collections.
 * @param {Float64Array} totalUs
 * @param {Float64Array} totalKb
 * @returns {NonNullable<Series["resample"]>}
 */
const rateLevels = (log, ends, totalUs, totalKb) => (range, pixels) => {
    const groupUs = Math.max(SHORTEST_RATE_US, ((range[1] - range[0]) * RATE_PIXELS) / pixels);
    /** @type {number[][]} */
    const [x, y, id] = [[], [], []];
    for (const run of log.runsIn(range)) {
        const [, runEnd] = between(ends.x, run.left, run.right);
        let [first] = between(ends.x, Math.max(run.left, range[0]), Infinity);
        for (let left = -Infinity; first < runEnd && left <= range[1]; ) {
            const enoughUs = totalUs[first] + groupUs;
            let end = firstWhere(first + 1, runEnd, (i) => totalUs[i] >= enoughUs);
            if (totalUs[runEnd] - totalUs[end] < groupUs) end = runEnd; // too little to stand alone
            const us = totalUs[end] - totalUs[first];
            const level = ((totalKb[end] - totalKb[first]) / us) * SECOND_US;
            if (us >= SHORTEST_RATE_US) {
                x.push(Math.max(left, run.left, ends.x[end - 1] - us), ends.x[end - 1]);
                y.push(level, level);
                id.push(ends.id[end - 1], ends.id[end - 1]);
            }
            [first, left] = [end, ends.x[end - 1]];
        }
    }
    return { x: Float64Array.from(x), y: Float64Array.from(y), id: Int32Array.from(id) };
};

/** @type {Topic["seriesOf"]} */
function rateSeries(log) {
    const { intervalUs, allocatedKb, promotedKb } = log.events;
    const ends = pointsAt(log.ends, intervalUs, rowsWith(intervalUs));
    const totalUs = runningTotals(intervalUs, ends.id);
    /** @type {(name: string, colour: string, column: Float64Array) => Series} */
    function series(name, colour, column) {
        const resample = rateLevels(log, ends, totalUs, runningTotals(column, ends.id));
        return {
            name,
            colour,
            style: "line",
            points: resample([0, log.length], 1000),
            resample,
            describe: (_, y) => `${name} ${rate(y)}`,
            subjectOf: (row) => ({ log, row }),
        };
    }
    const allocation = series("allocation", "blue", allocatedKb);
    if (!isKnown(log.report.promotion.kb_per_s)) return [allocation];
    return [allocation, series("promotion", "orange", promotedKb)];
}

/** @type {Topic["seriesOf"]} */
function metaspaceSeries(log) {
    const points = levels(log, log.events.metaKb);
    const sizes = ofEvents(log, (_, kb) => `class metadata ${size(kb)}`);
    return [{ name: "after collection", colour: "purple", style: "line", points, ...sizes }];
}

/** @type {Topic[]} */
export const TOPICS = [
    {
        title: "Heap",
        units: SIZE_UNITS,
        height: 200,
        seriesOf: heapSeries,
        isTelling: (_, log) =>
            rowsWith(log.events.afterKb).some(
                (row, i) => i > 0 || log.shapeOf(row).type !== "pause",
            ),
    },
    {
        title: "Pauses",
        units: DURATION_UNITS,
        height: 200,
        seriesOf: pauseSeries,
        isTelling: (_, log) => log.report.pauses.count > 1,
    },
    { title: "Stalls and safepoints", units: DURATION_UNITS, height: 140, seriesOf: stopSeries },
    { title: "Concurrent cycles", units: DURATION_UNITS, height: 130, seriesOf: cycleSeries },
    {
        title: "Allocation and promotion",
        units: RATE_UNITS,
        height: 130,
        seriesOf: rateSeries,
        isTelling: ([{ points }]) => points.x.length > 2,
    },
    {
        title: "Class metadata",
        units: SIZE_UNITS,
        height: 130,
        seriesOf: metaspaceSeries,
        isTelling: ([
            {
                points: { y },
            },
        ]) => y.some((kb) => Math.abs(kb - y[0]) > y[0] / 20),
    },
];
