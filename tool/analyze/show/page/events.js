// A log's events as columns, with what html_events.c took away put back. NaN is an unknown figure.

/** @import {PackedLog} from "./data" */
/** @import {Table} from "./unpack.js" */

/** @typedef {ReturnType<typeof readEvents>} Events */

/**
 * @param {PackedLog["events"]} packed
 * @param {Table} table
 */
export function readEvents(packed, table) {
    const times = readTimes(packed, table);
    return {
        count: table.shape.length,
        shape: new Int32Array(table.shape),
        ...times,
        ...readSizes(packed, table, times.endUs),
    };
}

/**
 * @param {PackedLog["events"]} packed
 * @param {Table} table
 */
function readTimes({ unitNs, shapes }, { shape, duration, startMs, startRest, lostRest }) {
    // The columns are turned into the results in place: a million rows take 8 MB in each.
    const [ms, startUs, endUs, lostUs] = [duration, startMs, startRest, lostRest];
    for (let row = 0, paused = 0; row < ms.length; row++) {
        const { type } = shapes[shape[row]];
        if (type === "pause" || type === "safepoint")
            lostUs[row] += Math.max(0, Math.floor((duration[row] * unitNs) / 1000));
        if (type === "pause") paused += duration[row];
        if (type === "safepoint") {
            duration[row] += paused;
            paused = 0;
        }
        const us = Math.floor((duration[row] * unitNs) / 1000);
        const rest = startRest[row] > 0 ? (startRest[row] + 999 - (us % 1000)) % 1000 : 0;
        startUs[row] = startMs[row] * 1000 + rest;
        endUs[row] = startUs[row] + us;
        ms[row] = (duration[row] * unitNs) / 1e6;
    }
    return { ms, startUs, endUs, lostUs };
}

/**
 * @param {PackedLog["events"]} packed
 * @param {Table} table
 * @param {Float64Array} endUs
 */
function readSizes({ unitKb }, table, endUs) {
    const { growth: beforeKb, allocatedRest: allocatedKb, intervalRest: intervalUs } = table;
    const { after: afterKb, capacity: capacityKb, meta: metaKb, peak: peakKb } = table;
    const { promoted: promotedKb, oldFreed: oldFreedKb } = table;
    for (let row = 0, lastAfter = 0, lastEndUs = 0; row < afterKb.length; row++) {
        if (Number.isNaN(afterKb[row])) continue;
        const growth = beforeKb[row];
        beforeKb[row] = lastAfter + growth;
        allocatedKb[row] = Math.max(0, allocatedKb[row] + growth);
        intervalUs[row] += endUs[row] - lastEndUs;
        lastAfter = afterKb[row];
        if (!Number.isNaN(endUs[row])) lastEndUs = endUs[row];
    }
    const sizes = { beforeKb, afterKb, peakKb, capacityKb, metaKb };
    const amounts = { allocatedKb, promotedKb, oldFreedKb };
    if (unitKb > 1)
        for (const column of Object.values({ ...sizes, ...amounts }))
            for (let row = 0; row < column.length; row++) column[row] *= unitKb;
    return { ...sizes, ...amounts, intervalUs };
}
