// The stretch of a given length that lost most time, as study/window.c finds it.

import { SECOND_US } from "./format.js";
import { blocksIn } from "./sums.js";
/** @import {Log, Range} from "./log.js" */
/** @import {Block} from "./sums.js" */

/**
 * The worst of the windows that end with one of the block's events. Its `lostUs` is -1 without any.
 * @param {Log} log
 * @param {Block} block
 * @param {Range} range
 * @param {number} lengthUs
 */
function worstInBlock({ x, events: { endUs, lostUs } }, block, [from, to], lengthUs) {
    /** @param {number} row */
    const counts = (row) => lostUs[row] > 0 && x[row] >= from && x[row] <= to && endUs[row] >= 0;
    const earliestUs = block.extent[0] - block.run.shift - lengthUs;
    let [oldest, sumUs] = [block.firstRow, 0];
    while (
        oldest > block.run.firstRow &&
        !(lostUs[oldest - 1] > 0 && endUs[oldest - 1] <= earliestUs)
    )
        if (counts(--oldest)) sumUs += lostUs[oldest];

    const worst = { lostUs: -1, startUs: 0, block };
    for (let row = block.firstRow; row < block.endRow; row++) {
        if (!counts(row)) continue;
        sumUs += lostUs[row];
        const startUs = endUs[row] - lengthUs;
        for (; !counts(oldest) || endUs[oldest] <= startUs; oldest++)
            if (counts(oldest)) sumUs -= lostUs[oldest];
        const oldestUs = endUs[oldest] - lostUs[oldest];
        const us = Math.min(lengthUs, sumUs - Math.max(0, startUs - oldestUs));
        if (us <= worst.lostUs) continue;
        worst.lostUs = us;
        worst.startUs = Math.max(startUs, oldestUs);
    }
    return worst;
}

/**
 * A range can only take events out of a window. So a block's worst in the whole log is a bound, and
 * most blocks need no second look.
 * @param {Log} log
 * @param {Range} range
 * @param {number} seconds
 * @returns {import("./data").WorstWindow | null}
 */
export function worstWindow(log, range, seconds) {
    const lengthUs = seconds * SECOND_US;
    /** @param {Block} block */
    function withBound(block) {
        const boundUs =
            block.worstLostUs.get(seconds) ??
            worstInBlock(log, block, [0, Infinity], lengthUs).lostUs;
        block.worstLostUs.set(seconds, boundUs);
        return { block, boundUs };
    }
    const blocks = log.runsIn(range).flatMap((run) => blocksIn(log, run, range).map(withBound));
    /** @type {ReturnType<typeof worstInBlock> | undefined} */
    let worst;
    /** Of equals, the first wins. @type {(us: number, block: Block) => boolean} */
    const beats = (us, { firstRow }) =>
        worst
            ? us > worst.lostUs || (us === worst.lostUs && firstRow < worst.block.firstRow)
            : us >= 0;
    for (const { block, boundUs } of blocks.sort((a, b) => b.boundUs - a.boundUs)) {
        if (!beats(boundUs, block)) break;
        const found = worstInBlock(log, block, range, lengthUs);
        if (beats(found.lostUs, block)) worst = found;
    }
    if (!worst) return null;
    const percent = 100 - (100 * worst.lostUs) / lengthUs;
    return { percent, seconds, run: worst.block.run.number, start_s: worst.startUs / SECOND_US };
}
