// A log's concurrent cycles, from the table that html.c packs.

import { indexesWhere } from "./search.js";
/** @import {Log, Range} from "./log.js" */

/** In the order of `enum cycle_outcome`. */
export const OUTCOMES = ["unfinished", "completed", "aborted"];

export class Cycles {
    /** @param {Log} log */
    constructor(log) {
        const table = log.tables.cycles;
        const { run, startUs, us, file, line, lastFile, lines } = table;
        this.table = table;
        this.count = run.length;
        this.x = run.map((number, i) =>
            log.xOf(number, startUs[i], () => log.rowAt(file[i], line[i])),
        );
        this.end = run.map((number, i) =>
            log.xOf(number, startUs[i] + us[i], () => log.rowAt(lastFile[i], line[i] + lines[i])),
        );
    }

    /** Those that run at some time in the range. @param {Range} range */
    within([from, to]) {
        return indexesWhere(this.count, (i) => this.x[i] <= to && this.end[i] >= from);
    }

    /** @param {number} index */
    outcomeOf(index) {
        const outcome = OUTCOMES[this.table.outcome[index]];
        return this.table.isPartial[index] ? `${outcome}, partial` : outcome;
    }
}
