// The headline figures.

import { element, link } from "./dom.js";
import { SECOND_US, counted, duration, grouped, isKnown, percent, rate, size } from "./format.js";
import { holds } from "./log.js";
import { sumsIn } from "./sums.js";
/** @import {Figures, Times} from "./data" */
/** @import {Child} from "./dom.js" */
/** @import {Log} from "./log.js" */
/** @import {View} from "./view.js" */

/** @type {(name: string, value: Child, ...note: Child[]) => HTMLElement} */
export const tile = (name, value, ...note) =>
    element("div", element("dt", name), element("dd", value, element("small", ...note)));

/** @typedef {(view: View, log: Log, figures: Figures) => Child[]} Tiles */

/** A figure that is of one run among several says which.
 * @type {(log: Log, name: string, findRun: () => number) => string} */
const ofRun = (log, name, findRun) => (log.hasSeveralRuns ? `${name}, run ${findRun()}` : name);

/** @type {Tiles} */
function pauseTiles(view, log, { pauses }) {
    if (pauses.count === 0)
        return [tile("Pauses", log.report.pauses.are_logged ? "None" : "Not logged")];
    const row = log.longestFirst.rows[log.longestFirst.x.findIndex((x) => holds(view.range, x))];
    const total = `${grouped(pauses.full)} full, ${duration(pauses.total_ms)} in all`;
    return [
        tile("Pauses", grouped(pauses.count), total),
        tile(
            ofRun(log, "Longest pause", () => log.runAt(log.x[row]).number),
            link(duration(pauses.max_ms), () => view.open({ log, row })),
            `p99 ${duration(pauses.p99_ms)}`,
        ),
    ];
}

/** Stalls, and safepoints if they take clearly longer than the pauses in them. @type {Tiles} */
function stopTiles(view, log, { pauses, safepoints, stalls }) {
    /** @type {(name: string, type: string, times: Times) => Child} */
    const stops = (name, type, { count, total_ms, max_ms }) =>
        tile(
            name,
            duration(total_ms),
            `${counted(count, type)}, longest `,
            link(duration(max_ms), () =>
                view.open({ log, row: log.longestIn(view.range, (shape) => shape.type === type) }),
            ),
        );
    const isStale = log.packed.events.isThinned && view.isZoomed;
    return [
        stalls.count > 0 && stops("Stalled", "stall", stalls),
        !isStale &&
            safepoints.total_ms > 1.2 * pauses.total_ms + 10 &&
            stops("All stops", "safepoint", safepoints),
    ];
}

/** @type {Tiles} */
function throughputTiles(view, log, { pauses, throughput }) {
    if (!isKnown(throughput.percent) || (pauses.count === 0 && throughput.percent === 100))
        return [];
    const worst = throughput.worst_window;
    if (!worst) return [tile("Throughput", percent(throughput.percent))];
    const from = log.xOf(worst.run, worst.start_s * SECOND_US);
    const zoom = () => view.zoomAround([from, from + worst.seconds * SECOND_US]);
    const run = log.hasSeveralRuns && ` (run ${worst.run})`;
    const note = [`${percent(worst.percent)} in the `, link(`worst ${worst.seconds} s`, zoom), run];
    return [tile("Throughput", percent(throughput.percent), ...note)];
}

/** @type {Tiles} */
function memoryTiles({ range }, log, { allocation, promotion, heap }) {
    function fullestRun() {
        const runs = log.runsIn(range);
        const peaks = runs.map((run) => sumsIn(log, run, range).of.usedKb.max);
        return runs[peaks.reduce((best, kb, i) => (kb > peaks[best] ? i : best), 0)].number;
    }
    const promoted = isKnown(promotion.kb_per_s) && `${rate(promotion.kb_per_s)} promoted`;
    const capacity = isKnown(heap.capacity_kb) && `of ${size(heap.capacity_kb)}`;
    return [
        isKnown(allocation.kb_per_s) && tile("Allocation", rate(allocation.kb_per_s), promoted),
        isKnown(heap.peak_kb) &&
            tile(ofRun(log, "Peak heap", fullestRun), size(heap.peak_kb), capacity),
    ];
}

/**
 * The last sample in the range, of the run that the report speaks of if that is in view.
 * @param {Log} log
 * @param {import("./log.js").Range} range
 */
export function liveDataIn(log, range) {
    const { run, kb } = log.tables.live;
    const wanted = log.diagnosisFor(range).live_data.run;
    let index = log.liveX.findLastIndex((x, i) => run[i] === wanted && holds(range, x));
    if (index < 0) index = log.liveX.findLastIndex((x) => holds(range, x));
    return index < 0 ? undefined : { run: run[index], kb: kb[index] };
}

/** Whether it grows is never judged here: that is the report's to say. @type {Tiles} */
function liveTiles({ range, isZoomed }, log) {
    const last = liveDataIn(log, range);
    if (!last) return [];
    const name = ofRun(log, "Live data", () => last.run);
    const trend = log.diagnosisFor(range).live_data;
    const shape = trend.run === last.run && SHAPES.get(trend.shape);
    const note = ["last measured", shape && `${isZoomed ? "over the run, " : ""}${shape}`];
    return [tile(name, size(last.kb), note.filter(Boolean).join("; "))];
}

const SHAPES = new Map([
    ["flat", "no trend"],
    ["start-up", "it grew during start-up"],
    ["plateau", "it rose, then levelled off"],
    ["filled", "flat, since it filled the heap"],
    ["released", "it rose, then was released"],
    ["falling", "falling"],
    ["growing", "growing"],
]);

/** @type {Tiles} */
export const tilesOf = (view, log, figures) =>
    [pauseTiles, throughputTiles, stopTiles, memoryTiles, liveTiles].flatMap((tiles) =>
        tiles(view, log, figures),
    );
