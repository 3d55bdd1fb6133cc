// Exact percentiles of the pauses in a range, without sorting them again. One pass over the log's
// sorted pauses counts those in the range, slice by slice. A rank is then looked for in one slice.

/** @import {Log, Range} from "./log.js" */

const SLICES = 256;

export class Percentiles {
    /**
     * @param {Log} log
     * @param {Range} range
     */
    constructor(log, range) {
        const [{ shapes, x }, [from, to]] = [log.longestFirst, range];
        this.log = log;
        this.range = range;
        this.sliceLength = Math.max(1024, Math.ceil(x.length / SLICES));
        /** For each slice, how many pauses of each shape. @type {Int32Array[]} */
        this.slices = [];
        for (let first = 0; first < x.length; first += this.sliceLength) {
            const counts = new Int32Array(log.shapes.length);
            const end = Math.min(x.length, first + this.sliceLength);
            // Without a branch, which could not be predicted.
            for (let i = first; i < end; i++) counts[shapes[i]] += +(x[i] >= from) & +(x[i] <= to);
            this.slices.push(counts);
        }
    }

    /**
     * By nearest rank.
     * @param {number[]} shapes The group of pauses.
     * @param {number} count How many of them the range has.
     * @param {number} perMille
     */
    msAt(shapes, count, perMille) {
        let [longer, slice] = [count - Math.ceil((count * perMille) / 1000), 0];
        for (; ; slice++) {
            const inSlice = shapes.reduce((sum, shape) => sum + this.slices[slice][shape], 0);
            if (inSlice > longer) break;
            longer -= inSlice;
        }
        const [sorted, [from, to]] = [this.log.longestFirst, this.range];
        for (let i = slice * this.sliceLength; ; i++) {
            if (sorted.x[i] < from || sorted.x[i] > to || !shapes.includes(sorted.shapes[i]))
                continue;
            if (longer-- === 0) return Math.round(this.log.events.ms[sorted.rows[i]] * 1e3) / 1e3;
        }
    }
}
