// The figures of a range, by the same rules as study/summary.c, so that a zoom shows what --from
// and --to would. The browser tests hold the two together.

import { SECOND_US } from "./format.js";
import { Percentiles } from "./percentiles.js";
import { Sums, Tally, sumsIn } from "./sums.js";
import { worstWindow } from "./window.js";
/** @import {Amounts, Figures, Named, Shape, Times} from "./data" */
/** @import {Log, Range, Run} from "./log.js" */

const WINDOW_SECONDS = [60, 10, 1];

/**
 * @template {Times} T
 * @param {Iterable<[string, T]>} groups
 * @returns {Named<T>[]} Those that took most time first.
 */
const listed = (groups) =>
    Array.from(groups, ([name, times]) => ({ ...times, name: name || null }))
        .filter(({ count }) => count > 0)
        .sort((a, b) => b.total_ms - a.total_ms);

/**
 * The events of one type, in groups.
 * @param {Log} log
 * @param {Sums} sums
 * @param {Shape["type"]} type
 * @param {(shape: Shape) => string} [groupOf]
 */
function groupsOf(log, { byShape }, type, groupOf = () => "") {
    /** @type {Map<string, {tally: Tally, shapes: number[]}>} */
    const groups = new Map();
    for (const [index, tally] of byShape) {
        const shape = log.shapes[index];
        if (shape.type !== type || shape.isSum) continue;
        const group = groups.get(groupOf(shape)) ?? { tally: new Tally(), shapes: [] };
        group.tally.merge(tally);
        group.shapes.push(index);
        groups.set(groupOf(shape), group);
    }
    return groups;
}

/** @type {(log: Log, sums: Sums, type: Shape["type"]) => Times} */
const timesOf = (log, sums, type) =>
    (groupsOf(log, sums, type).get("")?.tally ?? new Tally()).times();

/** @type {(log: Log, range: Range, sums: Sums) => Figures["pauses"]} */
function pauseFigures(log, range, sums) {
    const percentiles = new Percentiles(log, range);
    /** @type {(tally: Tally, shapes: number[]) => import("./data").Spread} */
    function spreadOf(tally, shapes) {
        const [p50_ms, p90_ms, p95_ms, p99_ms, p999_ms] = [500, 900, 950, 990, 999].map(
            (perMille) => (tally.count > 0 ? percentiles.msAt(shapes, tally.count, perMille) : NaN),
        );
        return { ...tally.times(), p50_ms, p90_ms, p95_ms, p99_ms, p999_ms };
    }
    /** @param {(shape: Shape) => string} [groupOf] */
    const spreads = (groupOf) =>
        listed(
            Array.from(groupsOf(log, sums, "pause", groupOf), ([name, { tally, shapes }]) => [
                name,
                spreadOf(tally, shapes),
            ]),
        );
    const kinds = spreads(({ kind }) => kind);
    return {
        ...(spreads().at(0) ?? spreadOf(new Tally(), [])),
        full: kinds.find(({ name }) => name === "full")?.count ?? 0,
        by_kind: kinds,
        by_cause: spreads((shape) => log.nameOf(shape)),
    };
}

/**
 * @param {Log} log
 * @param {Range} range
 * @param {{run: Run, sums: Sums}[]} parts
 * @returns {Pick<Figures, "seconds" | "throughput">}
 */
function timeFigures(log, range, parts) {
    let [allUs, longestUs, countedUs, lostUs] = [0, 0, 0, 0];
    for (const { run, sums } of parts) {
        if (sums.of.endUs.count === 0) continue;
        const startUs = range[0] <= run.left ? run.startUs : log.events.startUs[sums.firstRow];
        const us = sums.of.endUs.max - startUs || 0;
        allUs += us;
        longestUs = Math.max(longestUs, us);
        const timesOnlyItself = timesOf(log, sums, "pause").count === 1 && startUs > 0;
        if (timesOnlyItself) continue;
        countedUs += us;
        lostUs += sums.of.lostUs.total;
    }
    const window = WINDOW_SECONDS.find((seconds) => longestUs >= 2 * seconds * SECOND_US);
    return {
        seconds: allUs > 0 ? allUs / SECOND_US : NaN,
        throughput: {
            percent: countedUs > 0 ? Math.max(0, 100 - (100 * lostUs) / countedUs) : NaN,
            worst_window: window ? worstWindow(log, range, window) : null,
        },
    };
}

/** @type {(sums: Sums) => Pick<Figures, "heap" | "allocation" | "promotion" | "old_freed">} */
function memoryFigures({ of }) {
    /** @type {(all: Tally, timed: Tally) => Amounts} */
    const withRate = (all, timed) => ({
        ...all.amounts(),
        kb_per_s: all.count > 0 ? (timed.total / of.intervalUs.total) * SECOND_US : NaN,
    });
    return {
        heap: { peak_kb: of.usedKb.amounts().max_kb, capacity_kb: of.capacityKb.amounts().max_kb },
        allocation: withRate(of.allocatedKb, of.timedAllocatedKb),
        promotion: withRate(of.promotedKb, of.timedPromotedKb),
        old_freed: of.oldFreedKb.amounts(),
    };
}

/**
 * @param {Log} log
 * @param {Range} range
 * @returns {Pick<Figures, "phases" | "survivors">}
 */
function detailedFigures({ x, details, packed }, [from, to]) {
    const { phases, ages } = details;
    const { event, threshold } = details.table;
    const byName = packed.names.map(() => new Tally());
    /** @type {Tally[]} */
    const byAge = [];
    let tenurings = 0;
    for (let i = 0; i < details.count; i++) {
        if (x[event[i]] < from || x[event[i]] > to) continue;
        for (let at = phases.offsets[i]; at < phases.offsets[i + 1]; at++)
            byName[phases.name[at]].add(phases.us[at] / 1000);
        if (Number.isNaN(threshold[i])) continue;
        tenurings++;
        for (let at = ages.offsets[i]; at < ages.offsets[i + 1]; at++)
            (byAge[at - ages.offsets[i]] ??= new Tally()).add(ages.bytes[at] / 1024);
    }
    const survivors = byAge.flatMap(({ total, max }, i) =>
        total > 0 ? [{ age: i + 1, mean_kb: total / tenurings, max_kb: max }] : [],
    );
    return {
        phases: listed(byName.map((tally, name) => [packed.names[name], tally.times()])),
        survivors: { ages: survivors },
    };
}

/** @type {(log: Log, sums: Sums, type: Shape["type"]) => Named<Times>[]} */
const timesByName = (log, sums, type) =>
    listed(
        Array.from(
            groupsOf(log, sums, type, (shape) => log.nameOf(shape)),
            ([name, { tally }]) => [name, tally.times()],
        ),
    );

/** @type {(log: Log, sums: Sums) => Pick<Figures, "safepoints" | "concurrent_phases">} */
const minorFigures = (log, sums) => ({
    safepoints: timesOf(log, sums, "safepoint"),
    concurrent_phases: timesByName(log, sums, "concurrent"),
});

/** The report has only the totals of stalls and safepoints.
 * @type {(log: Log, range: Range, type: Shape["type"]) => Named<Times>[]} */
export function stopsByName(log, range, type) {
    const sums = log
        .runsIn(range)
        .reduce((all, run) => all.merge(sumsIn(log, run, range)), new Sums());
    return timesByName(log, sums, type);
}

/**
 * Where the page lacks events or details that a figure needs, it is the whole log's.
 * @param {Log} log
 * @param {Range} range
 * @returns {Figures}
 */
export function figuresOf(log, range) {
    if (range[0] <= 0 && range[1] >= log.length) return log.report;
    const parts = log.runsIn(range).map((run) => ({ run, sums: sumsIn(log, run, range) }));
    const sums = parts.reduce((all, part) => all.merge(part.sums), new Sums());
    return {
        ...log.report,
        ...timeFigures(log, range, parts),
        ...memoryFigures(sums),
        ...(log.hasAllDetails && detailedFigures(log, range)),
        ...(!log.packed.events.isThinned && minorFigures(log, sums)),
        pauses: pauseFigures(log, range, sums),
        stalls: timesOf(log, sums, "stall"),
    };
}
