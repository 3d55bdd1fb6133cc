// Turns a series into an SVG path. However many points share a pixel, the path looks as if all of
// them had been drawn: nothing is averaged or skipped.

import { between, firstWhere } from "./search.js";
/** @import {Log, Range} from "./log.js" */
/** @import {Points, Series} from "./series.js" */

/**
 * From positions and values to pixels.
 * @typedef {{left: number, perUs: number, from: number, bottom: number, perUnit: number}} Scale
 *
 * A series within a range. Its height is known before the scale, which follows from all heights.
 * @typedef {object} Trace
 * @property {Series} series
 * @property {Points} points
 * @property {number} highest -1 if it has nothing in the range.
 * @property {(scale: Scale) => string} path
 */

/** @type {(scale: Scale, x: number) => number} */
export const pixelX = (scale, x) => scale.left + (x - scale.from) * scale.perUs;
/** @type {(scale: Scale, y: number) => number} */
export const pixelY = (scale, y) => scale.bottom - y * scale.perUnit;
/** @type {(scale: Scale, x: number, y: number) => string} */
const corner = (scale, x, y) =>
    `${Math.round(pixelX(scale, x) * 10) / 10} ${Math.round(pixelY(scale, y) * 10) / 10}`;

/**
 * One run's line, as its upper and its lower edge. They part where a column of pixels holds several
 * points. Filling the band between them is much faster than drawing every zigzag, and looks alike.
 * @param {Points} points
 * @param {Range} run
 * @param {Range} range
 * @param {number} pixelUs
 */
function edgesOf({ x, y }, run, [from, to], pixelUs) {
    const [runFirst, runEnd] = between(x, run[0], run[1]);
    const [first, end] = between(x, Math.max(from, run[0]), Math.min(to, run[1]));
    /** @type {{x: number, low: number, high: number}[]} */
    const edges = [];
    /** @type {(at: number, value: number) => unknown} */
    const pass = (at, value) => edges.push({ x: at, low: value, high: value });
    /** Where the line crosses an end of the range, before point i.
     * @type {(i: number, at: number) => unknown} */
    const cross = (i, at) =>
        i > runFirst &&
        i < runEnd &&
        pass(at, y[i - 1] + ((y[i] - y[i - 1]) * (at - x[i - 1])) / (x[i] - x[i - 1]));
    /** @param {number} i */
    const isGapBefore = (i) => i === first || i === end || x[i] - x[i - 1] > 2 * pixelUs;

    cross(first, from);
    for (let start = first, next; start < end; start = next) {
        const limit = x[start] + pixelUs;
        next = firstWhere(start + 1, end, (i) => x[i] >= limit);
        const [low, high] = extremesOf(y, start, next);
        if (low < high && isGapBefore(start)) pass(x[start], y[start]);
        edges.push({ x: x[start], low, high });
        if (next > start + 1 && isGapBefore(next)) pass(x[next - 1], y[next - 1]);
    }
    cross(end, to);
    return edges;
}

/** @type {(values: Float64Array, first: number, end: number) => [low: number, high: number]} */
function extremesOf(values, first, end) {
    let low = Infinity;
    let high = -1;
    for (let i = first; i < end; i++) {
        if (values[i] < low) low = values[i];
        if (values[i] > high) high = values[i];
    }
    return [low, high];
}

/** @typedef {(log: Log, series: Series, points: Points, range: Range, pixels: number) =>
 *     Pick<Trace, "highest" | "path">} Tracer */

/** @type {Tracer} */
function traceLine(log, { style }, points, range, pixels) {
    const pixelUs = (range[1] - range[0]) / pixels;
    const lines = log
        .runsIn(range)
        .map(({ left, right }) => edgesOf(points, [left, right], range, pixelUs))
        .filter((edges) => edges.length > 0);
    /** @type {(scale: Scale, edges: typeof lines[0]) => string} */
    function draw(scale, edges) {
        const upper = edges.map(({ x, high }) => corner(scale, x, high));
        const lower = edges.map(({ x, low, high }, i) =>
            low === high ? upper[i] : corner(scale, x, low),
        );
        return `M${(style === "dashes" ? upper : [...upper, ...lower.reverse()]).join("L")}`;
    }
    return {
        highest: lines.flat().reduce((highest, { high }) => Math.max(highest, high), -1),
        path: (scale) => lines.map((edges) => draw(scale, edges)).join(""),
    };
}

const CELL_PIXELS = 3;
const CROWD = 1500;

/**
 * A crowd of dots, as the cells that they fall in. Cells on top of each other become one stroke,
 * also across an empty one, which their dots would all but cover: each stroke is slow to paint.
 * @param {Points} points
 * @param {number} first
 * @param {number} end
 * @param {Scale} scale
 */
function crowdPath({ x, y }, first, end, scale) {
    const cells = new Uint8Array(Math.ceil(scale.bottom / CELL_PIXELS) + 2);
    const cellsPerUnit = scale.perUnit / CELL_PIXELS;
    let path = "";
    for (let start = first, next; start < end; start = next) {
        const edge = x[start] + CELL_PIXELS / scale.perUs;
        next = firstWhere(start + 1, end, (i) => x[i] >= edge);
        cells.fill(0);
        for (let i = start; i < next; i++) cells[(y[i] * cellsPerUnit + 0.5) | 0] = 1;
        const left = pixelX(scale, (x[start] + x[next - 1]) / 2).toFixed(1);
        for (let low = cells.indexOf(1), high; low >= 0; low = cells.indexOf(1, high)) {
            for (high = low + 1; cells[high] || cells[high + 1]; ) high++;
            path += `M${left} ${scale.bottom - low * CELL_PIXELS}v${(low + 1 - high) * CELL_PIXELS}`;
        }
    }
    return path;
}

/** @type {Tracer} */
function traceDots(_log, _series, points, [from, to]) {
    const { x, y } = points;
    const [first, end] = between(x, from, to);
    const [, highest] = extremesOf(y, first, end);
    /** @param {Scale} scale */
    const each = (scale) =>
        Array.from(x.subarray(first, end), (at, i) => `M${corner(scale, at, y[first + i])}h0`);
    return {
        highest,
        path: (scale) =>
            end - first > CROWD ? crowdPath(points, first, end, scale) : each(scale).join(""),
    };
}

/** @type {Tracer} */
function traceBars(_, { endOf = () => 0 }, { x, y, id }, [from, to], pixels) {
    const pixelUs = (to - from) / pixels;
    /** @type {{left: number, right: number, top: number}[]} */
    const bars = [];
    for (let i = 0; i < x.length && x[i] <= to; i++) {
        const [left, right] = [Math.max(from, x[i]), Math.min(to, endOf(id[i]))];
        if (right < from) continue;
        const last = bars.at(-1);
        if (last && right - last.left < pixelUs) last.top = Math.max(last.top, y[i]);
        else bars.push({ left, right, top: y[i] });
    }
    /** @type {(scale: Scale, bar: typeof bars[0]) => string} */
    const draw = (scale, { left, right, top }) =>
        `M${corner(scale, left, 0)}L${corner(scale, left, top)}` +
        `L${corner(scale, right, top)}L${corner(scale, right, 0)}Z`;
    return {
        highest: bars.reduce((highest, { top }) => Math.max(highest, top), -1),
        path: (scale) => bars.map((bar) => draw(scale, bar)).join(""),
    };
}

const TRACERS = { line: traceLine, dashes: traceLine, dots: traceDots, bars: traceBars };

/** @type {(log: Log, series: Series, range: Range, pixels: number) => Trace} */
export function traceOf(log, series, range, pixels) {
    const points = series.resample?.(range, pixels) ?? series.points;
    return { series, points, ...TRACERS[series.style](log, series, points, range, pixels) };
}
