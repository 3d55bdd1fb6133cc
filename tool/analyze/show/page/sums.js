// Adds up the events in a range. A zoom has a tenth of a second for a million of them, so a run is
// cut into blocks, and the sums of a block that lies wholly in the range are only made once.

/** @import {Amounts, Times} from "./data" */
/** @import {Log, Range, Run} from "./log.js" */

export class Tally {
    count = 0;
    total = 0;
    max = 0;

    /** Ignores NaN. @param {number} value */
    add(value) {
        if (!(value >= 0)) return;
        this.count++;
        this.total += value;
        if (value > this.max) this.max = value;
    }

    /** @param {Tally} other */
    merge({ count, total, max }) {
        this.count += count;
        this.total += total;
        this.max = Math.max(this.max, max);
        return this;
    }

    /** @returns {Times} */
    times() {
        const { count, total, max } = this;
        return { count, total_ms: total, max_ms: max, mean_ms: total / count };
    }

    /** @returns {Amounts} */
    amounts() {
        const [total_kb, max_kb] = this.count > 0 ? [this.total, this.max] : [NaN, NaN];
        return { total_kb, max_kb, mean_kb: Math.round(total_kb / this.count) };
    }
}

export class Sums {
    firstRow = Infinity;
    /** Durations, by the index of the events' shape. @type {Map<number, Tally>} */
    byShape = new Map();
    of = {
        endUs: new Tally(),
        lostUs: new Tally(),
        usedKb: new Tally(),
        capacityKb: new Tally(),
        allocatedKb: new Tally(),
        promotedKb: new Tally(),
        oldFreedKb: new Tally(),
        intervalUs: new Tally(),
        timedAllocatedKb: new Tally(),
        timedPromotedKb: new Tally(),
    };

    /** @param {number} shape */
    #tallyOf(shape) {
        let tally = this.byShape.get(shape);
        if (!tally) this.byShape.set(shape, (tally = new Tally()));
        return tally;
    }

    /**
     * @param {Log} log
     * @param {Block} block
     * @param {Range} range
     */
    addRows({ x, events, shapes }, { firstRow, endRow }, [from, to]) {
        const { of } = this;
        for (let row = firstRow; row < endRow; row++) {
            if (x[row] < from || x[row] > to) continue;
            if (row < this.firstRow) this.firstRow = row;
            if (events.ms[row] > 0 || shapes[events.shape[row]].type !== "concurrent")
                this.#tallyOf(events.shape[row]).add(events.ms[row]);
            of.endUs.add(events.endUs[row]);
            of.lostUs.add(events.lostUs[row]);
            of.usedKb.add(Math.max(events.beforeKb[row], events.afterKb[row]));
            of.usedKb.add(events.peakKb[row]);
            of.capacityKb.add(Math.max(events.capacityKb[row], events.beforeKb[row] || 0));
            of.allocatedKb.add(events.allocatedKb[row]);
            of.promotedKb.add(events.promotedKb[row]);
            of.oldFreedKb.add(events.oldFreedKb[row]);
            if (Number.isNaN(events.intervalUs[row])) continue;
            of.intervalUs.add(events.intervalUs[row]);
            of.timedAllocatedKb.add(events.allocatedKb[row]);
            of.timedPromotedKb.add(events.promotedKb[row]);
        }
        return this;
    }

    /** @param {Sums} other */
    merge(other) {
        this.firstRow = Math.min(this.firstRow, other.firstRow);
        for (const [shape, tally] of other.byShape) this.#tallyOf(shape).merge(tally);
        for (const key of /** @type {(keyof Sums["of"])[]} */ (Object.keys(this.of)))
            this.of[key].merge(other.of[key]);
        return this;
    }
}

/**
 * Neighbouring events of one run.
 * @typedef {object} Block
 * @property {Run} run
 * @property {number} firstRow
 * @property {number} endRow
 * @property {Range} extent Of their starts.
 * @property {Sums} [sums]
 * @property {Map<number, number>} worstLostUs By the window's length; see window.js.
 */

const BLOCK_ROWS = 4096;
/** @type {WeakMap<Run, Block[]>} */
const blocksOfRuns = new WeakMap();

/** @type {(log: Log, run: Run) => Block[]} */
function cutIntoBlocks({ x }, run) {
    /** @type {Block[]} */
    const blocks = [];
    for (let firstRow = run.firstRow; firstRow < run.endRow; firstRow += BLOCK_ROWS) {
        const endRow = Math.min(run.endRow, firstRow + BLOCK_ROWS);
        let [low, high] = [Infinity, -Infinity];
        for (let row = firstRow; row < endRow; row++) {
            if (x[row] < low) low = x[row];
            if (x[row] > high) high = x[row];
        }
        blocks.push({ run, firstRow, endRow, extent: [low, high], worstLostUs: new Map() });
    }
    blocksOfRuns.set(run, blocks);
    return blocks;
}

/** Those that reach into the range. @type {(log: Log, run: Run, range: Range) => Block[]} */
export const blocksIn = (log, run, [from, to]) =>
    (blocksOfRuns.get(run) ?? cutIntoBlocks(log, run)).filter(
        ({ extent }) => extent[1] >= from && extent[0] <= to,
    );

/** @type {(log: Log, run: Run, range: Range) => Sums} */
export function sumsIn(log, run, range) {
    const sums = new Sums();
    for (const block of blocksIn(log, run, range)) {
        if (block.extent[0] < range[0] || block.extent[1] > range[1])
            sums.addRows(log, block, range);
        else sums.merge((block.sums ??= new Sums().addRows(log, block, range)));
    }
    return sums;
}
