// Two logs' figures and flags, side by side.

import { element } from "./dom.js";
import { duration, grouped, isKnown, percent, rate, size } from "./format.js";
import { liveDataIn, tile } from "./tiles.js";
/** @import {Figure, Figures} from "./data" */
/** @import {View} from "./view.js" */

/** @type {(before: number, after: number) => string} */
function relativeChange(before, after) {
    if (before === 0) return "up from zero";
    const change = (100 * (after - before)) / before;
    return `${change < 0 ? "−" : "+"}${grouped(Math.abs(change), +(Math.abs(change) < 10))}%`;
}

/** @type {(before: number, after: number) => string} */
const pointsChange = (before, after) =>
    `${after < before ? "−" : "+"}${Math.abs(after - before).toFixed(2)} points`;

/**
 * @param {View} view
 * @param {Figures[]} sides
 */
function changeTiles({ logs, range }, sides) {
    /** @type {(pick: (figures: Figures) => Figure) => Figure[]} */
    const ofPauses = (pick) => sides.map((side) => (side.pauses.count > 0 ? pick(side) : null));
    /** @type {(value: Figure) => string} */
    const count = (value) => grouped(value ?? 0);
    /** @type {[string, Figure[], (value: Figure) => string, typeof relativeChange?][]} */
    const rows = [
        ["Length", sides.map(({ seconds }) => (seconds ?? NaN) * 1000), duration],
        ["Pauses", sides.map(({ pauses }) => pauses.count), count],
        ["Full pauses", sides.map(({ pauses }) => pauses.full), count],
        ["Time in pauses", sides.map(({ pauses }) => pauses.total_ms), duration],
        ["Median pause", ofPauses(({ pauses }) => pauses.p50_ms), duration],
        ["p99", ofPauses(({ pauses }) => pauses.p99_ms), duration],
        ["Longest pause", ofPauses(({ pauses }) => pauses.max_ms), duration],
        ["Time in stalls", sides.map(({ stalls }) => stalls.total_ms), duration],
        ["Throughput", sides.map(({ throughput }) => throughput.percent), percent, pointsChange],
        ["Allocation", sides.map(({ allocation }) => allocation.kb_per_s ?? null), rate],
        ["Promotion", sides.map(({ promotion }) => promotion.kb_per_s ?? null), rate],
        ["Peak heap", sides.map(({ heap }) => heap.peak_kb), size],
        ["Live data", logs.map((log) => liveDataIn(log, range)?.kb ?? null), size],
    ];
    return rows
        .filter(([, [before, after]]) => before || after)
        .map(([name, [before, after], format, change = relativeChange]) => {
            const isComparable = isKnown(before) && isKnown(after);
            const headline = !isComparable
                ? "–"
                : before === after
                  ? "same"
                  : change(before, after);
            return tile(name, headline, `${format(before)} → ${format(after)}`);
        });
}

/** @param {View} view */
function flagChanges({ logs }) {
    const flags = logs.map(({ report }) => new Set(report.runs.list.flatMap((run) => run.flags)));
    if (flags.some(({ size }) => size === 0)) return [];
    return ["Flags only before: ", "Flags only after: "].map((title, side) => {
        const own = [...flags[side]].filter((flag) => !flags[1 - side].has(flag));
        return own.length > 0 && element("p", title, element("code", own.join(" ")));
    });
}

/**
 * @param {View} view
 * @param {Figures[]} sides
 */
export const comparisonOf = (view, sides) =>
    element("div", element("dl.tiles", ...changeTiles(view, sides)), ...flagChanges(view));
