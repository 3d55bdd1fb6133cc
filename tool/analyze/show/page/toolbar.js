// The bar that says which range the page covers, and changes it.

import { button, byId, element, fill } from "./dom.js";
import { SECOND_US, duration } from "./format.js";
/** @import {Log, Range, Run} from "./log.js" */
/** @import {View} from "./view.js" */

const UNIT_US = { ms: 1e3, s: 1e6, m: 60e6, min: 60e6, h: 3600e6, d: 86400e6 };
const MOST_LISTED_RUNS = 1000;

/** @param {string} text Such as "90", "1,200.5 s" or "15m". NaN if it is none. */
function parseUptime(text) {
    const [, digits, unit = "s"] = /^([\d,]*\.?\d+)\s*(ms|s|min|m|h|d)?$/.exec(text) ?? [];
    return Number(digits?.replaceAll(",", "")) * UNIT_US[/** @type {keyof UNIT_US} */ (unit)];
}

/** @param {string} text Such as "2025-03-01 14:00", on the log's clock. NaN if it is none. */
function parseDate(text) {
    const [, day, time = "00:00"] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:[\d:.]+))?$/.exec(text) ?? [];
    return Date.parse(`${day}T${time}Z`) * 1000;
}

/**
 * The x that the text names. An uptime is of the given run; a date may be of any.
 * @param {View} view
 * @param {Run} run
 * @param {string} text
 */
function parseMoment({ logs }, run, text) {
    const [log] = logs;
    if (logs.length > 1) return parseUptime(text);
    const localUs = parseDate(text);
    if (Number.isNaN(localUs)) {
        const x = parseUptime(text) + run.shift;
        return log.runs.length > 1 ? Math.max(run.left, Math.min(run.right, x)) : x;
    }
    const places = [run, ...log.runs]
        .filter(({ hasDates }) => hasDates)
        .map((each) => {
            const x = log.xAtLocalUs(each, localUs);
            const inside = Math.max(each.left, Math.min(each.right, x));
            return { x: inside, miss: Math.abs(x - inside) };
        });
    return places.sort((a, b) => a.miss - b.miss)[0]?.x ?? NaN;
}

/**
 * An end of the range, as it would be typed.
 * @param {View} view
 * @param {number} x
 */
function momentText({ logs, range, showsClock }, x) {
    const run = logs[0].runAt(x);
    if (logs.length > 1) return `${x / SECOND_US} s`;
    if (run.hasDates && showsClock) return logs[0].timeAt(x);
    return run.hasTimes && logs[0].runsIn(range).length === 1
        ? `${(x - run.shift) / SECOND_US} s`
        : "";
}

/** @param {Log} log */
function extentOf({ packed: { from, to, run } }) {
    const options = [run && `--run ${run}`, from && `--from ${from}`, to && `--to ${to}`]
        .filter(Boolean)
        .join(" ");
    return options ? `the part of the log within ${options}` : "the whole log";
}

/** @param {View} view */
function describeRange({ logs, range: [from, to], isZoomed }) {
    const [log] = logs;
    if (logs.length > 1) {
        const [start, end] = [from, to].map((x) => duration(x / 1000));
        return isZoomed ? `${start} to ${end} into each log` : `${extentOf(log)}, on both sides`;
    }
    const runs = log.runsIn([from, to]);
    if (runs.length === 0) return "the gap between two runs";
    const [first, last] = [runs[0], runs[runs.length - 1]];
    const [start, end] = [Math.max(from, first.left), Math.min(to, last.right)];
    const span = `${log.when(start)} to ${runs.length > 1 ? log.when(end) : log.timeAt(end)}`;
    return isZoomed ? span : `${extentOf(log)}: ${span}${log.zoneAt(end)}`;
}

/** @param {View} view */
function rangeForm(view) {
    const [log] = view.logs;
    const inputs = ["from", "to"].map((name) =>
        Object.assign(document.createElement("input"), { name, placeholder: "choose a run first" }),
    );
    const problem = element("span.problem");
    problem.setAttribute("role", "alert");
    const form = element(
        "form",
        element("label", "From ", inputs[0]),
        element("label", "to ", inputs[1]),
        element("button", "Zoom"),
        problem,
    );
    form.addEventListener("submit", (event) => {
        event.preventDefault();
        const [from, to] = inputs.map(({ value }, i) =>
            value.trim()
                ? parseMoment(view, log.runAt(view.range[i]), value.trim())
                : view.range[i],
        );
        const example =
            log.hasDates && view.logs.length === 1 ? ", or a date like 2025-03-01 14:00" : "";
        const isAmbiguous =
            view.logs.length === 1 &&
            log.runsIn(view.range).length > 1 &&
            inputs.some(({ value }) => parseUptime(value.trim()) >= 0);
        if (isAmbiguous) fill(problem, "Each run has its own uptime: choose a run first.");
        else if (Number.isNaN(from + to))
            fill(problem, `Type a time like 90, 15m or 2h${example}.`);
        else if (from >= to) fill(problem, "The range must end after it starts, within the log.");
        else if (from >= view.length || to <= 0) fill(problem, "That range is outside the log.");
        else view.zoomTo([from, to]);
    });
    view.on(["range"], () => {
        inputs.forEach((input, i) => (input.value = momentText(view, view.range[i])));
        fill(problem);
    });
    return form;
}

/** @param {View} view */
function runChooser(view) {
    const [log] = view.logs;
    const select = document.createElement("select");
    const runs = log.runs.slice(-MOST_LISTED_RUNS);
    const all =
        runs.length < log.runs.length ? `All runs (the last ${runs.length} follow)` : "All runs";
    select.append(new Option(all), ...runs.map((run) => new Option(log.runName(run))));
    select.setAttribute("aria-label", "Run");
    select.addEventListener("change", () => {
        const run = runs[select.selectedIndex - 1];
        view.zoomTo(run ? [run.left, run.right] : [0, view.length]);
    });
    view.on(["range"], () => {
        const inView = log.onlyRunIn(view.range);
        select.selectedIndex = runs.findIndex((run) => run === inView) + 1;
    });
    return select;
}

/** @param {View} view */
function clockSwitch(view) {
    const toggle = button("", () => {
        view.showsClock = !view.showsClock;
        view.announce("range");
    });
    view.on(["range"], () => fill(toggle, view.showsClock ? "Show uptime" : "Show dates"));
    return toggle;
}

/** @param {View} view */
export function showToolbar(view) {
    const { logs } = view;
    const back = button("Back", () => view.goBack());
    const zoomOut = button("Zoom out", () => view.zoomBy(2));
    const showAll = button("Show all", () => view.showAll());
    fill(
        byId("moves"),
        back,
        button("Zoom in", () => view.zoomBy(1 / 2)),
        zoomOut,
        showAll,
    );
    fill(
        byId("controls"),
        logs[0].hasTimes && rangeForm(view),
        logs.length === 1 && logs[0].runs.length > 1 && runChooser(view),
        logs.some((log) => log.hasDates) && clockSwitch(view),
    );
    view.on(["range"], () => {
        fill(byId("range"), "Figures cover ", element("b", describeRange(view)));
        byId("toolbar").classList.toggle("zoomed", view.isZoomed);
        back.toggleAttribute("disabled", !view.canGoBack);
        for (const each of [zoomOut, showAll]) each.toggleAttribute("disabled", !view.isZoomed);
    });
}
