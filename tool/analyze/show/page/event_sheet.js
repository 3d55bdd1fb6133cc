// One event in full: when and why, its sizes and phases, and its own text from the log.

import { readLines } from "./details.js";
import { element, fill, grid } from "./dom.js";
import { capitalised, clock, duration, isKnown, size, uptime, zoneName } from "./format.js";
/** @import {Place} from "./data" */
/** @import {Child} from "./dom.js" */
/** @import {Log} from "./log.js" */

/** @typedef {{title: string, parts: Child[]}} Sheet */

const LEFT_OUT =
    "To stay small, this page keeps that only for the longer events and the evidence. " +
    "A page made with --from and --to has it.";

/** @param {[name: string, value: Child][]} facts */
export const factList = (facts) =>
    element(
        "dl.facts",
        ...facts.map(
            ([name, value]) => value && element("div", element("dt", name), element("dd", value)),
        ),
    );

/**
 * The log's text, which is filled in once it is unpacked.
 * @param {Log} log
 * @param {Place} place The line to stress.
 * @param {number[]} ends The first and the last line.
 * @param {number} [source] An event's, to leave out the lines of other pods or processes.
 */
export function quotation(log, { file, line }, ends, source) {
    const quote = element("div.quote");
    const why = source === undefined ? "It is of no known kind, or could not be read." : LEFT_OUT;
    const [lowest, highest] = [Math.min(line, ...ends), Math.max(line, ...ends)];
    readLines(log.packed.lines, log.report.input.files.indexOf(file), lowest, highest).then(
        (all) => {
            const lines = all.filter((each) => source === undefined || each.source === source);
            if (!lines.some(({ number }) => number === line))
                return fill(
                    quote,
                    element("p.hint", `The text of line ${line} is not here. ${why}`),
                );
            const rows = lines.map(({ number, text }) => {
                const row = element(
                    number === line && lines.length > 1 ? "code.own" : "code",
                    text,
                );
                row.dataset.line = `${number}`;
                return row;
            });
            const isWhole = new Set(lines.map(({ number }) => number)).size > highest - lowest;
            const gaps = "Lines of no known kind, such as a program's own output, are left out.";
            const text = element("pre");
            for (const row of rows) text.append(row);
            fill(quote, text, !isWhole && element("p.hint", gaps));
        },
    );
    return quote;
}

/** @type {(log: Log, row: number, detail: (column: string) => number) => HTMLElement} */
function factsOf(log, row, detail) {
    const { startUs, lostUs, allocatedKb, promotedKb, peakKb } = log.events;
    const [shape, run, localUs] = [log.shapeOf(row), log.runAt(log.x[row]), log.localUsOf(row)];
    const cpu = ["user", "sys", "real"].map((name) => `${name} ${duration(detail(`${name}Ms`))}`);
    /** @type {(value: number, format: (value: number) => string) => Child} */
    const ifKnown = (value, format) => isKnown(value) && format(value);
    const zone = log.tables.events.zoneMinutes[row];
    return factList([
        ["Clock", isKnown(localUs) && `${clock(localUs)} ${zoneName(zone)}`],
        ["Into the run", ifKnown(startUs[row], uptime)],
        ["Run", log.hasSeveralRuns && log.runName(run)],
        ["Cause", shape.type === "pause" && (log.nameOf(shape) || "not logged")],
        ["Cause", log.packed.names[shape.cause]],
        [
            "Main phase",
            isKnown(detail("mainPhase")) &&
                `${log.packed.names[detail("mainPhase")]}, ${duration(detail("mainPhaseUs") / 1000)}`,
        ],
        ["Workers", ifKnown(detail("workers"), String)],
        ["Live data", ifKnown(detail("liveKb"), size)],
        ["Outside pauses", shape.type === "safepoint" && duration(lostUs[row] / 1000)],
        ["Stopping threads", ifKnown(detail("reachingNs") / 1e6, duration)],
        ["CPU", isKnown(detail("realMs")) && cpu.join(", ")],
        ["Allocated", ifKnown(allocatedKb[row], size)],
        ["Promoted", ifKnown(promotedKb[row], size)],
        ["Peak heap", ifKnown(peakKb[row], size)],
        ["Tenuring threshold", ifKnown(detail("threshold"), String)],
        ["Where", log.where(log.placeOf(row))],
    ]);
}

/** @type {(log: Log, row: number, detail: (column: string) => number) => Child} */
function sizesOf({ events }, row, detail) {
    /** @param {string} space */
    const change = (space) => ["Before", "After", "Capacity"].map((part) => detail(space + part));
    const spaces = Object.entries({
        heap: [events.beforeKb[row], events.afterKb[row], events.capacityKb[row]],
        young: change("young"),
        old: change("old"),
        humongous: change("humongous"),
        "class metadata": change("meta"),
    });
    const rows = spaces.flatMap(([name, kb]) => (isKnown(kb[1]) ? [[name, ...kb.map(size)]] : []));
    return rows.length > 0 && grid(["Space", ">Before", ">After", ">Capacity"], rows);
}

/** @type {(log: Log, row: number, index: number) => Child} */
function phasesOf({ details, events, packed }, row, index) {
    const rows = details
        .phasesAt(index)
        .sort((a, b) => b.ms - a.ms)
        .map(({ name, ms }) => {
            const bar = element("i.blue");
            bar.style.width = `${Math.min(100, (100 * ms) / events.ms[row])}%`;
            return [packed.names[name], duration(ms), element("div.lane", bar)];
        });
    return rows.length > 0 && grid(["Phase", ">Time", "Share of the pause"], rows);
}

/** @type {(log: Log, row: number) => Sheet} */
export function eventSheet(log, row) {
    const index = log.details.indexOf(row);
    /** @param {string} column */
    const detail = (column) => log.details.table[column][index] ?? NaN;
    const [place, ms] = [log.placeOf(row), log.events.ms[row]];
    const ends = [place.line - detail("linesBefore"), place.line + detail("linesAfter")];
    const text =
        index < 0
            ? element("p.hint", `Its phases and text are not here. ${LEFT_OUT}`)
            : quotation(log, place, ends, log.runAt(log.x[row]).source);
    const tables = [sizesOf(log, row, detail), index >= 0 && phasesOf(log, row, index)];
    return {
        title: capitalised(log.titleOf(row)) + (ms > 0 ? `, ${duration(ms)}` : ""),
        parts: [factsOf(log, row, detail), element("div.columns", element("div", ...tables), text)],
    };
}
