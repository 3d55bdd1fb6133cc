// One log: its events, runs and cycles, laid out along the charts' axis.
//
// The runs stand end to end on that axis, with a gap between them. A position on it, `x`, counts
// microseconds. In a run without times, each event takes up a second.

import { Cycles } from "./cycles.js";
import { Details } from "./details.js";
import { readEvents } from "./events.js";
import { SECOND_US, clock, grouped, isKnown, uptime, zoneName } from "./format.js";
import { firstWhere, gather, sortedOrder } from "./search.js";
import { unpackTable } from "./unpack.js";
/** @import {PackedLog, Place, Shape} from "./data" */
/** @import {Table} from "./unpack.js" */

/**
 * @typedef {object} Run
 * @property {number} number As in the text report.
 * @property {number} firstRow
 * @property {number} endRow
 * @property {number} startUs Where its figures are timed from.
 * @property {number} left
 * @property {number} right
 * @property {number} shift From an uptime to its x. Whole milliseconds.
 * @property {boolean} hasTimes
 * @property {boolean} hasDates
 * @property {number} source The pod or process, as an index into the names.
 * @property {string} version
 * @property {string} collector
 */

/** @typedef {[from: number, to: number]} Range Both ends belong to it. */

/** @type {(range: Range, x: number) => boolean} */
export const holds = (range, x) => x >= range[0] && x <= range[1];

const FAILURES = new Map([
    ["concurrent-mode", "concurrent mode failure"],
    ["promotion", "promotion failure"],
    ["evacuation", "evacuation failure"],
]);

/** @param {Shape} shape */
export const failureOf = (shape) => FAILURES.get(shape.failure ?? "");

export class Log {
    /** @param {PackedLog} packed */
    static async open(packed) {
        const [details, events, runs, cycles, live] = await Promise.all([
            Details.open(packed.details),
            unpackTable(packed.events.table),
            unpackTable(packed.runs),
            unpackTable(packed.cycles),
            unpackTable(packed.live),
        ]);
        return new Log(packed, details, { events, runs, cycles, live });
    }

    /** @type {Int32Array | undefined} */
    #byLine;

    /**
     * @param {PackedLog} packed
     * @param {Details} details
     * @param {Record<"events" | "runs" | "cycles" | "live", Table>} tables
     */
    constructor(packed, details, tables) {
        this.packed = packed;
        this.report = packed.report;
        this.shapes = packed.events.shapes;
        this.hasSeveralRuns = packed.runCount > 1;
        this.details = details;
        this.tables = tables;
        this.events = readEvents(packed.events, tables.events);
        this.hasAllDetails = details.count === this.events.count;

        /** Of each event's start, and of its end. */
        this.x = new Float64Array(this.events.count);
        this.ends = new Float64Array(this.events.count);
        this.runs = this.#layOutRuns();
        this.length = this.runs.at(-1)?.right ?? 0;
        this.hasTimes = this.runs.some((run) => run.hasTimes);
        this.hasDates = this.runs.some((run) => run.hasDates);
        this.longestFirst = this.#sortPauses();
        this.cycles = new Cycles(this);
        const { run, timeMs, file, line } = tables.live;
        /** Of each sample of live data. */
        this.liveX = run.map((number, i) =>
            this.xOf(number, timeMs[i] * 1000, () => this.rowAt(file[i], line[i])),
        );
    }

    #layOutRuns() {
        const { startUs, endUs, count } = this.events;
        const { runs: table, events } = this.tables;
        let row = 0;
        const runs = Array.from(table.run, (number, i) => {
            const firstRow = row;
            const isLast = i + 1 === table.run.length; // saves decoding a column
            row = isLast ? count : firstWhere(row, count, (at) => events.run[at] > number);
            let [first, last] = [table.startUs[i], table.endUs[i]];
            for (let at = firstRow; at < row; at++) {
                if (startUs[at] < first) first = startUs[at];
                if (endUs[at] > last) last = endUs[at];
            }
            const hasTimes = isKnown(first);
            if (!hasTimes) [first, last] = [0, (row - firstRow - 1) * SECOND_US];
            first = Math.floor(first / 1000) * 1000;
            return {
                number,
                firstRow,
                endRow: row,
                startUs: table.startUs[i],
                left: 0,
                right: Math.max(1, Math.ceil((last - first) / 1000)) * 1000,
                shift: -first,
                hasTimes,
                hasDates: isKnown(events.clockMs[row - 1]),
                source: table.source[i],
                version: this.packed.names[table.version[i]],
                collector: this.packed.collectors[table.collector[i]],
            };
        });

        const totalUs = runs.reduce((sum, run) => sum + run.right, 0);
        const gapUs = Math.ceil(totalUs / Math.max(60, 10 * runs.length) / 1000) * 1000;
        runs.forEach((run, i) => {
            run.left = i > 0 ? runs[i - 1].right + gapUs : 0;
            run.right += run.left;
            run.shift += run.left;
            for (let at = run.firstRow; at < run.endRow; at++) {
                const us = run.hasTimes ? startUs[at] : (at - run.firstRow) * SECOND_US;
                this.x[at] = Number.isNaN(us) ? run.left : us + run.shift;
                this.ends[at] = this.x[at] + (endUs[at] - startUs[at] || 0);
            }
        });
        return /** @type {Run[]} */ (runs);
    }

    /** With their own copies of what a pass over them needs, which it then reads in order. */
    #sortPauses() {
        const { shape, ms } = this.events;
        const rows = this.rowsOf(({ type }) => type === "pause");
        const keys = gather(ms, rows);
        let longestUs = 0;
        for (let i = 0; i < keys.length; i++)
            longestUs = Math.max(longestUs, (keys[i] = Math.round(keys[i] * 1000)));
        for (let i = 0; i < keys.length; i++) keys[i] = longestUs - keys[i];
        const sorted = sortedOrder(keys);
        const shapes = new Int32Array(sorted.length);
        for (let i = 0; i < sorted.length; i++) shapes[i] = shape[(sorted[i] = rows[sorted[i]])];
        return { rows: sorted, shapes, x: gather(this.x, sorted) };
    }

    /** @param {(shape: Shape) => boolean} wants */
    rowsOf(wants) {
        const [isWanted, { shape }] = [
            Uint8Array.from(this.shapes, (each) => +wants(each)),
            this.events,
        ];
        const rows = new Int32Array(isWanted.includes(1) ? shape.length : 0);
        let found = 0;
        for (let row = 0; row < rows.length; row++) if (isWanted[shape[row]]) rows[found++] = row;
        return rows.subarray(0, found);
    }

    /** The longest such event in a range, or -1.
     * @param {Range} range
     * @param {(shape: Shape) => boolean} wants */
    longestIn(range, wants) {
        const { ms } = this.events;
        return this.rowsOf(wants).reduce(
            (best, row) => (holds(range, this.x[row]) && !(ms[row] <= ms[best]) ? row : best),
            -1,
        );
    }

    /** @param {number} row */
    shapeOf(row) {
        return this.shapes[this.events.shape[row]];
    }

    /** A pause's cause, or another event's name. @param {Shape} shape */
    nameOf(shape) {
        return this.packed.names[shape.name];
    }

    /** Such as "full pause: concurrent mode failure". @param {number} row */
    titleOf(row) {
        const shape = this.shapeOf(row);
        if (shape.type === "pause")
            return [`${shape.kind} pause`, failureOf(shape)].filter(Boolean).join(": ");
        if (shape.type === "safepoint") return `safepoint ${this.nameOf(shape)}`.trim();
        return this.nameOf(shape) || "allocation stall";
    }

    /** The run that holds x, or in a gap the one before. @param {number} x */
    runAt(x) {
        return this.runs[firstWhere(1, this.runs.length, (i) => this.runs[i].left > x) - 1];
    }

    /** @param {Range} range */
    runsIn([from, to]) {
        const { runs } = this;
        const first = firstWhere(0, runs.length, (i) => runs[i].right >= from);
        return runs.slice(
            first,
            firstWhere(first, runs.length, (i) => runs[i].left > to),
        );
    }

    /** The run that a range keeps to, if the log has several. @param {Range} range */
    onlyRunIn(range) {
        const runs = this.runsIn(range);
        return this.hasSeveralRuns && runs.length === 1 ? runs[0] : undefined;
    }

    /** Findings are of whole runs: of the one in view, or else of all.
     * @param {Range} range
     * @returns {import("./data").Diagnosis} */
    diagnosisFor(range) {
        const number = this.onlyRunIn(range)?.number;
        return this.report.runs.list.find(({ run }) => run === number) ?? this.report;
    }

    /** @param {number} number */
    runNumbered(number) {
        return this.runs[firstWhere(0, this.runs.length - 1, (i) => this.runs[i].number >= number)];
    }

    /** @param {Run} run */
    runName(run) {
        const source = this.packed.names[run.source];
        return `run ${run.number}${source && ` (${source})`}`;
    }

    /**
     * The event at a line, or -1. Of several, it is the one that starts nearest to a time, or else
     * the first pause.
     * @param {number} file
     * @param {number} line
     * @param {number} [us]
     */
    rowAt(file, line, us = NaN) {
        const { file: files, line: lines } = this.tables.events;
        /** @param {number} row */
        const missOf = (row) =>
            (Math.abs(this.events.startUs[row] - us) || 0) + +(this.shapeOf(row).type !== "pause");
        const order = (this.#byLine ??= sortedOrder(lines));
        let best = -1;
        const first = firstWhere(0, order.length, (i) => lines[order[i]] >= line);
        for (let i = first; lines[order[i]] === line; i++)
            if (files[order[i]] === file && (best < 0 || missOf(order[i]) < missOf(best)))
                best = order[i];
        return best;
    }

    /** @param {Place} place */
    rowAtPlace({ file, line, time_s }) {
        return this.rowAt(this.report.input.files.indexOf(file), line, (time_s ?? NaN) * SECOND_US);
    }

    /**
     * The x of a moment: by its time if it has one, else by its event. One that lies just outside
     * its run, as a JVM's last words or a rounded time can, is moved into it.
     * @param {number} run
     * @param {number} us
     * @param {() => number} [findRow]
     */
    xOf(run, us, findRow = () => -1) {
        const { shift, left, right } = this.runNumbered(run);
        const x = isKnown(us) ? Math.round(us) + shift : (this.x[findRow()] ?? left);
        return Math.max(left, Math.min(right, x));
    }

    /** The log's own clock at an event's start, or NaN. @param {number} row */
    localUsOf(row) {
        const { clockMs, zoneMinutes } = this.tables.events;
        return this.events.startUs[row] + clockMs[row] * 1000 + zoneMinutes[row] * 60 * SECOND_US;
    }

    /** A clock drifts, jumps and changes zone, so it is read off the event at x, or else the next.
     * @param {number} x */
    #clockRowAt(x) {
        const run = this.runAt(x);
        const row = firstWhere(
            run.firstRow,
            run.endRow - 1,
            (i) => this.ends[i] >= x && isKnown(this.localUsOf(i)),
        );
        const own = this.x.subarray(row, Math.min(row + 8, run.endRow)).indexOf(x);
        return row + Math.max(0, own);
    }

    /** @param {number} x */
    localUsAt(x) {
        const row = this.#clockRowAt(x);
        return this.localUsOf(row) + x - this.x[row];
    }

    /** Such as " UTC+01:00", or nothing without dates. @param {number} x */
    zoneAt(x) {
        const minutes = this.tables.events.zoneMinutes[this.#clockRowAt(x)];
        return isKnown(minutes) ? ` ${zoneName(minutes)}` : "";
    }

    /**
     * @param {Run} run
     * @param {number} localUs
     */
    xAtLocalUs(run, localUs) {
        /** @param {number} row */
        const endsLater = (row) => this.localUsOf(row) + this.events.ms[row] * 1000 >= localUs;
        const row = firstWhere(run.firstRow, run.endRow - 1, endsLater);
        return this.x[row] + localUs - this.localUsOf(row);
    }

    /** By the clock if there is one, else by uptime, else by count. @param {number} x */
    timeAt(x) {
        const run = this.runAt(x);
        if (run.hasDates) return clock(this.localUsAt(x));
        if (run.hasTimes) return uptime(x - run.shift);
        return `event ${grouped((x - run.left) / SECOND_US + 1)}`;
    }

    /** The same, with the run if there are several. @param {number} x */
    when(x) {
        const run = this.hasSeveralRuns ? `run ${this.runAt(x).number}, ` : "";
        return run + this.timeAt(x);
    }

    /** @param {Place} place */
    where({ file, line }) {
        return this.report.input.files.length > 1 ? `${file}:${line}` : `line ${line}`;
    }

    /** @param {number} row */
    placeOf(row) {
        const { file, line } = this.tables.events;
        return { file: this.report.input.files[file[row]], line: line[row] };
    }
}
