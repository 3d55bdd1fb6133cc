// The tables under the charts. Their rows lead to events.

import { button, element, fill, grid, link } from "./dom.js";
import { figuresOf, stopsByName } from "./figures.js";
import { counted, duration, grouped, isKnown, percent, size } from "./format.js";
import { failureOf, holds } from "./log.js";
/** @import {Figures, Losses, Named, Shape, Spread, Times} from "./data" */
/** @import {Child} from "./dom.js" */
/** @import {Log} from "./log.js" */
/** @import {View} from "./view.js" */

/**
 * @typedef {object} Listing
 * @property {string} title
 * @property {string[]} columns As for grid().
 * @property {number} count
 * @property {(count: number) => Child[][]} firstRows
 * @property {boolean} [isRanking] Its first rows are the point, so paper gets no more than those.
 *
 * @typedef {(view: View, log: Log, figures: Figures) => Listing[]} Lister
 */

const FIRST_ROWS = 10;
const FURTHER_ROWS = 100;
const MOST_PRINTED_ROWS = 5000;

/**
 * @template T
 * @param {string} title
 * @param {string[]} columns
 * @param {ArrayLike<T>} items
 * @param {(item: T) => Child[]} rowOf
 * @returns {Listing}
 */
const listing = (title, columns, items, rowOf) => ({
    title,
    columns,
    count: items.length,
    firstRows: (count) => Array.from({ length: count }, (_, i) => rowOf(items[i])),
});

/** @type {(view: View, log: Log, row: number) => Child} */
const linkTo = (view, log, row) => link(log.when(log.x[row]), () => view.open({ log, row }));

/** @type {(view: View, log: Log, times: Times, find: () => number) => Child} */
const linkToLongest = (view, log, { max_ms }, find) =>
    link(duration(max_ms), () => view.open({ log, row: find() }));

/** @type {(log: Log, row: number) => Child} */
const mainPhaseOf = ({ details, packed }, row) =>
    packed.names[details.table.mainPhase[details.indexOf(row)]];

/** @type {Lister} */
function longestPauses(view, log, { pauses }) {
    /** @param {number} count */
    function firstRows(count) {
        const { rows, x } = log.longestFirst;
        const cells = [];
        for (let i = 0; i < rows.length && cells.length < count; i++) {
            if (!holds(view.range, x[i])) continue;
            const [row, shape] = [rows[i], log.shapeOf(rows[i])];
            const cause = [failureOf(shape), log.nameOf(shape)].filter(Boolean).join("; ");
            const [place, length] = [log.where(log.placeOf(row)), duration(log.events.ms[row])];
            cells.push([
                linkTo(view, log, row),
                length,
                shape.kind,
                cause,
                mainPhaseOf(log, row),
                place,
            ]);
        }
        return cells;
    }
    const columns = ["When", ">Pause", "Kind", "Cause", "Main phase", "Where"];
    return [{ title: "Longest pauses", columns, count: pauses.count, firstRows, isRanking: true }];
}

/** @type {Lister} */
function spreadListings(view, log, { pauses }) {
    /**
     * @param {string} title
     * @param {Named<Spread>[]} groups
     * @param {(shape: Shape) => string} nameOf
     */
    const spread = (title, groups, nameOf) =>
        listing(
            `Pauses by ${title.toLowerCase()}`,
            [
                title,
                ">Count",
                ">Total",
                ">Mean",
                ">p50",
                ">p90",
                ">p95",
                ">p99",
                ">p99.9",
                ">Longest",
            ],
            groups,
            (group) => {
                const { name, count, total_ms, mean_ms, p50_ms, p90_ms, p95_ms, p99_ms, p999_ms } =
                    group;
                /** @param {Shape} shape */
                const belongs = (shape) =>
                    shape.type === "pause" && (group === all || nameOf(shape) === (name ?? ""));
                return [
                    name ?? "not logged",
                    grouped(count),
                    ...[total_ms, mean_ms, p50_ms, p90_ms, p95_ms, p99_ms, p999_ms].map(duration),
                    linkToLongest(view, log, group, () => log.longestIn(view.range, belongs)),
                ];
            },
        );
    const all = { ...pauses, name: "all" };
    const kinds = pauses.by_kind.length > 1 ? [all, ...pauses.by_kind] : pauses.by_kind;
    const causes = pauses.by_cause.some(({ name }) => name) ? pauses.by_cause : [];
    return [
        spread("Kind", kinds, ({ kind }) => kind),
        spread("Cause", causes, (s) => log.nameOf(s)),
    ];
}

/**
 * The pause in which a phase took longest.
 * @param {Log} log
 * @param {import("./log.js").Range} range
 * @param {string | null} name
 */
function longestPhase({ details, packed, x }, range, name) {
    const [{ phases }, { event }] = [details, details.table];
    let [row, longestUs] = [-1, -1];
    for (let i = 0; i < details.count; i++)
        for (let at = phases.offsets[i]; at < phases.offsets[i + 1]; at++)
            if (
                phases.us[at] > longestUs &&
                packed.names[phases.name[at]] === name &&
                holds(range, x[event[i]])
            )
                [row, longestUs] = [event[i], phases.us[at]];
    return row;
}

/** @type {(view: View, title: string, isRecomputed: boolean) => string} */
const scoped = (view, title, isRecomputed) =>
    isRecomputed || !view.isZoomed ? title : `${title} (of the whole log, not this range)`;

/** @type {Lister} */
function timeListings(view, log, figures) {
    const isWhole = !log.packed.events.isThinned;
    /**
     * @param {string} title
     * @param {Named<Times>[]} groups
     * @param {(name: string | null) => number} [find] The row of a group's longest.
     */
    const totals = (title, groups, find) =>
        listing(title, ["Name", ">Count", ">Total", ">Mean", ">Longest"], groups, (group) => [
            group.name ?? "not logged",
            grouped(group.count),
            duration(group.total_ms),
            duration(group.mean_ms),
            find ? linkToLongest(view, log, group, () => find(group.name)) : duration(group.max_ms),
        ]);
    /** @type {(type: string) => ((name: string | null) => number) | undefined} */
    const finder = (type) =>
        isWhole || type === "stall"
            ? (name) =>
                  log.longestIn(
                      view.range,
                      (s) => s.type === type && (name === "all" || log.nameOf(s) === (name ?? "")),
                  )
            : undefined;
    /** @type {(type: Shape["type"], times: Times) => Named<Times>[]} */
    function stops(type, times) {
        const hasNames = finder(type) && log.shapes.some((s) => s.type === type && log.nameOf(s));
        const named = hasNames ? stopsByName(log, view.range, type) : [];
        return named.length === 1 || times.count === 0
            ? named
            : [{ ...times, name: "all" }, ...named];
    }
    /** @param {string | null} name */
    const findPhase = (name) => longestPhase(log, view.range, name);
    return [
        totals(
            scoped(view, "Phases of pauses", log.hasAllDetails),
            figures.phases,
            log.hasAllDetails ? findPhase : undefined,
        ),
        totals(
            scoped(view, "Concurrent phases", isWhole),
            figures.concurrent_phases,
            finder("concurrent"),
        ),
        totals(
            scoped(view, "Safepoints, pauses included", isWhole),
            stops("safepoint", figures.safepoints),
            finder("safepoint"),
        ),
        totals("Stalls", stops("stall", figures.stalls), finder("stall")),
    ];
}

/** @type {Lister} */
function memoryListings(view, log, { allocation, promotion, old_freed, survivors }) {
    const amounts = Object.entries({
        allocated: allocation,
        promoted: promotion,
        "old freed": old_freed,
    });
    return [
        listing(
            "Memory per collection",
            ["Memory", ">Mean", ">Most", ">Total"],
            amounts.filter(([, { total_kb }]) => isKnown(total_kb)),
            ([name, { mean_kb, max_kb, total_kb }]) => [
                name,
                ...[mean_kb, max_kb, total_kb].map(size),
            ],
        ),
        listing(
            scoped(view, "Survivors by age", log.hasAllDetails),
            ["Age", ">Mean", ">Most"],
            survivors.ages,
            ({ age, mean_kb, max_kb }) => [`${age}`, size(mean_kb), size(max_kb)],
        ),
    ];
}

/** @type {Lister} */
function cycleListing(view, log) {
    const { cycles } = log;
    const { us, pauses, mixedPauses, pauseUs } = cycles.table;
    const columns = ["Start", ">Length", "Outcome", ">Pauses", ">Mixed", ">Paused"];
    return [
        listing("Concurrent cycles", columns, cycles.within(view.range), (cycle) => [
            link(log.when(cycles.x[cycle]), () => view.open({ log, cycle })),
            duration(us[cycle] / 1000),
            cycles.outcomeOf(cycle),
            grouped(pauses[cycle]),
            mixedPauses[cycle] > 0 && grouped(mixedPauses[cycle]),
            duration(pauseUs[cycle] / 1000),
        ]),
    ];
}

/** The figures of a whole run never change. @type {WeakMap<object, Figures>} */
const figuresOfRuns = new WeakMap();

/** @type {Lister} */
function runListing(view, log) {
    const columns = [
        "Run",
        "JVM",
        "Start",
        ">Length",
        ">Pauses",
        ">Full",
        ">Longest",
        ">Throughput",
        "Findings",
    ];
    const runs = log.hasSeveralRuns ? log.runsIn(view.range) : [];
    return [
        listing("JVM runs, each as a whole", columns, runs, (run) => {
            const figures = figuresOfRuns.get(run) ?? figuresOf(log, [run.left, run.right]);
            figuresOfRuns.set(run, figures);
            const { seconds, pauses, throughput } = figures;
            const own = log.report.runs.list.find((each) => each.run === run.number);
            return [
                link(log.runName(run), () => view.zoomTo([run.left, run.right])),
                `${run.collector} ${run.version}`,
                run.hasTimes && log.timeAt(run.left) + log.zoneAt(run.left),
                duration((seconds ?? NaN) * 1000),
                grouped(pauses.count),
                grouped(pauses.full),
                duration(pauses.count > 0 ? pauses.max_ms : null),
                percent(throughput.percent),
                own?.findings.map(({ id }) => id).join(", "),
            ];
        }),
    ];
}

/** @type {Lister} */
function lossListings(view, log) {
    /** @type {(noun: string, losses: Losses) => Listing} */
    const losses = (noun, { count, list }) =>
        listing(
            `${counted(count, noun)}${count > list.length ? `: the first ${list.length}` : ""}`,
            ["Where", "Why"],
            list,
            (place) => [
                place.line > 0
                    ? link(log.where(place), () => view.open({ log, place }))
                    : place.file,
                place.reason,
            ],
        );
    return [
        losses("unreadable record", log.report.unreadable),
        losses("gap", log.report.missing),
        losses("skipped file", log.report.skipped),
    ];
}

/**
 * @param {View} view
 * @param {Listing} listed
 * @param {Map<string, number>} lengths Of the tables that the reader has made longer.
 */
function sectionOf(view, { title, columns, count, firstRows, isRanking }, lengths) {
    const section = element(columns.length > 5 ? "section.wide" : "section");
    function draw() {
        const wanted = lengths.get(title) ?? FIRST_ROWS;
        const limit = view.isPrinting && !isRanking ? Math.max(wanted, MOST_PRINTED_ROWS) : wanted;
        const rows = firstRows(count <= limit + 2 ? count : limit);
        const isUsed = columns.map((_, i) => rows.some((row) => row[i]));
        /** @type {<T>(cells: T[]) => T[]} */
        const used = (cells) => cells.filter((_, i) => isUsed[i]);
        const more = button("Show more", () => {
            lengths.set(title, wanted + Math.max(FURTHER_ROWS, wanted));
            draw();
            section.querySelectorAll("tbody tr")[rows.length].querySelector("button")?.focus();
        });
        const rest = `The first ${grouped(rows.length)} of ${grouped(count)}. `;
        const table = grid(used(columns), rows.map(used));
        fill(
            section,
            element("h2", title),
            table,
            rows.length < count && element("p.hint", rest, more),
        );
    }
    draw();
    return section;
}

const LISTERS = [
    runListing,
    longestPauses,
    spreadListings,
    timeListings,
    memoryListings,
    cycleListing,
    lossListings,
];

/**
 * @param {View} view
 * @param {Log} log
 * @param {Figures} figures
 * @param {Map<string, number>} lengths
 */
export const tablesOf = (view, log, figures, lengths) =>
    LISTERS.flatMap((lister) => lister(view, log, figures))
        .filter(({ count }) => count > 0)
        .map((listed) => sectionOf(view, listed, lengths));
