// What the page keeps of single events: their phases and generations, and their text. Of a long
// log, it has these only for the longer events.

import { firstWhere } from "./search.js";
import { inflate, unpackTable } from "./unpack.js";
/** @import {PackedLog} from "./data" */
/** @import {Table} from "./unpack.js" */

/** Where each row's share of another table starts, and where the last ends.
 * @param {Float64Array} counts */
function offsetsOf(counts) {
    const offsets = new Int32Array(counts.length + 1);
    for (let i = 0; i < counts.length; i++) offsets[i + 1] = offsets[i] + counts[i];
    return offsets;
}

export class Details {
    /** @param {PackedLog["details"]} packed */
    static async open({ table, phases, ages }) {
        const tables = await Promise.all([table, phases, ages].map(unpackTable));
        return new Details(tables[0], tables[1], tables[2]);
    }

    /**
     * @param {Table} table The columns are those of html_details.c.
     * @param {Table} phases
     * @param {Table} ages
     */
    constructor(table, phases, ages) {
        this.table = table;
        this.count = table.event.length;
        this.phases = { name: phases.name, us: phases.us, offsets: offsetsOf(table.phases) };
        this.ages = { bytes: ages.bytes, offsets: offsetsOf(table.ages) };
    }

    /** An event's index here, or -1 if its details were left out. @param {number} row */
    indexOf(row) {
        const index = firstWhere(0, this.count, (i) => this.table.event[i] >= row);
        return this.table.event[index] === row ? index : -1;
    }

    /** @param {number} index */
    phasesAt(index) {
        const { name, us, offsets } = this.phases;
        return Array.from({ length: offsets[index + 1] - offsets[index] }, (_, i) => ({
            name: name[offsets[index] + i],
            ms: us[offsets[index] + i] / 1000,
        }));
    }
}

/** @typedef {{number: number, source: number, text: string}} Line */

// eslint-disable-next-line no-control-regex
const COLOUR_CODES = /\x1b\[[\d;]*m|\r/g;

/**
 * The lines in a range that the page holds, in the order in which they were written.
 * @param {PackedLog["lines"]} chunks As html_lines.c packs them.
 * @param {number} file
 * @param {number} lowest
 * @param {number} highest
 */
export async function readLines(chunks, file, lowest, highest) {
    /** @type {Line[]} */
    const lines = [];
    for (const chunk of chunks) {
        if (chunk.file !== file || chunk.highest < lowest || chunk.lowest > highest) continue;
        const all = new TextDecoder().decode(await inflate(chunk.data));
        let number = 0;
        for (const [, step, source, text] of all.matchAll(/(-?\d+) (\d+) ([^\n]*)\n/g)) {
            number += Number(step);
            if (number >= lowest && number <= highest)
                lines.push({
                    number,
                    source: Number(source),
                    text: text.replace(COLOUR_CODES, ""),
                });
        }
    }
    return lines;
}
