// One concurrent cycle: its phases and pauses on a time line.

import { button, element, grid } from "./dom.js";
import { factList } from "./event_sheet.js";
import { counted, duration, isKnown } from "./format.js";
import { indexesWhere } from "./search.js";
import { colourOf } from "./series.js";
/** @import {Log} from "./log.js" */
/** @import {View} from "./view.js" */

/** In a lane. A long cycle can see thousands of young pauses; the longest are drawn. */
const MOST_BARS = 200;
/** A start is worked out from a stamp in milliseconds, so it can be this far off. */
const SLACK_US = 1000;

/**
 * The events of a cycle, and the pauses and stalls that fell in it, by their titles.
 * @param {Log} log
 * @param {number} cycle
 */
function lanesOf(log, cycle) {
    const { cycles, x, details } = log;
    const { gcId, file, line, lastFile, lines } = cycles.table;
    const { firstRow, endRow } = log.runNumbered(cycles.table.run[cycle]);
    const ends = [
        log.rowAt(file[cycle], line[cycle]),
        log.rowAt(lastFile[cycle], line[cycle] + lines[cycle]),
    ];
    /** @param {number} row */
    const isInside = (row) =>
        ends.includes(-1) // a thinned page can lack them
            ? x[row] >= cycles.x[cycle] - SLACK_US && x[row] <= cycles.end[cycle]
            : row >= ends[0] && row <= ends[1];
    /** @type {Map<string, number[]>} */
    const lanes = new Map();
    for (const row of indexesWhere(endRow, (at) => at >= firstRow && isInside(at))) {
        const { type, isSum } = log.shapeOf(row);
        // ZGC's minor cycles run inside its major ones.
        const id = details.table.gcId[details.indexOf(row)];
        const isOfOther = isKnown(gcId[cycle]) && isKnown(id) && id !== gcId[cycle];
        if (type === "safepoint" || isSum || isOfOther) continue;
        const title = log.titleOf(row);
        if (!lanes.get(title)?.push(row)) lanes.set(title, [row]);
    }
    return [...lanes];
}

/** @type {(view: View, log: Log, cycle: number) => import("./event_sheet.js").Sheet} */
export function cycleSheet(view, log, cycle) {
    const { cycles, x, events } = log;
    const { us, pauses, pauseUs, isPartial } = cycles.table;
    const [start, width] = [cycles.x[cycle], Math.max(1, cycles.end[cycle] - cycles.x[cycle])];

    /** @param {number} row */
    function barOf(row) {
        const shape = log.shapeOf(row);
        const colour = { pause: colourOf(shape), stall: "red" }[/** @type {string} */ (shape.type)];
        const bar = button("", () => view.open({ log, row }), `button.${colour ?? "pale"}`);
        const left = Math.max(0, Math.min(99.5, (100 * (x[row] - start)) / width));
        bar.style.left = `${left}%`;
        bar.style.width = `${Math.min(100 - left, (100e3 * events.ms[row]) / width)}%`;
        bar.title = `${log.titleOf(row)}, ${duration(events.ms[row])}, at ${log.timeAt(x[row])}`;
        return bar;
    }
    const lanes = lanesOf(log, cycle).map(([title, rows]) => {
        const drawn = rows.toSorted((a, b) => events.ms[b] - events.ms[a]).slice(0, MOST_BARS);
        const some = rows.length > MOST_BARS ? `, the longest ${MOST_BARS} drawn` : "";
        return [
            rows.length > 1 ? `${title} (${rows.length}${some})` : title,
            duration(rows.reduce((total, row) => total + events.ms[row], 0)),
            element("div.lane", ...drawn.sort((a, b) => a - b).map(barOf)),
        ];
    });
    const length = isKnown(us[cycle]) ? duration(us[cycle] / 1000) : "";
    const timeline = grid(
        ["Phase or pause", ">Time", length ? `From 0 to ${length}` : "In order"],
        lanes,
    );
    timeline.classList.add("timeline");
    return {
        title: `Concurrent cycle (${cycles.outcomeOf(cycle)})${length && `, ${length}`}`,
        parts: [
            isPartial[cycle] > 0 &&
                element(
                    "p.notice",
                    "Its start is not in the log or the range, so it took longer than this.",
                ),
            factList([
                ["Start", log.when(start)],
                ["End", log.timeAt(cycles.end[cycle])],
                [
                    "Its own",
                    `${counted(pauses[cycle], "pause")}, ${duration(pauseUs[cycle] / 1000)}`,
                ],
            ]),
            timeline,
            log.packed.events.isThinned &&
                element("p.hint", "This page holds only the longest concurrent phases."),
        ],
    };
}
