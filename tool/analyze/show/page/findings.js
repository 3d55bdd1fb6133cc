// The findings: each root cause with its symptoms under it. Opening one marks its stretch.

import { button, element, fill, link } from "./dom.js";
import { SECOND_US, counted } from "./format.js";
/** @import {Diagnosis, Finding, Place} from "./data" */
/** @import {Child} from "./dom.js" */
/** @import {Log} from "./log.js" */
/** @import {Mark, View} from "./view.js" */

/**
 * @param {Log} log
 * @param {Finding} finding
 * @returns {Mark}
 */
function markOf(log, { run, began, ended, title }) {
    /** @param {Place} moment */
    const xOf = (moment) =>
        log.xOf(run, (moment.time_s ?? NaN) * SECOND_US, () => log.rowAtPlace(moment));
    return { log, range: [xOf(began), Math.max(xOf(began), xOf(ended))], label: title };
}

/** A browser would break a flag after its dash. @param {string} text */
const withWholeFlags = (text) =>
    text
        .split(/(?<!\S)(\(?-[XD]\S+)/)
        .map((part, i) => (i % 2 ? element("code.flag", part) : part));

/** @type {(view: View, log: Log, finding: Finding) => HTMLElement} */
function evidenceOf(view, log, { evidence }) {
    const pieces = evidence.map((place) =>
        element(
            "li",
            link(log.where(place), () => view.open({ log, place })),
            ` ${place.text}`,
        ),
    );
    return element("ul.evidence", ...pieces);
}

/** @type {(view: View, mark: Mark, finding: Finding) => HTMLElement} */
function stretchOf(view, mark, { began, runs }) {
    const { log, range } = mark;
    const others = runs && runs.length > 1 && `. Found in ${counted(runs.length, "run")}`;
    function zoom() {
        view.mark = mark;
        view.zoomAround(range);
    }
    return element(
        "p.stretch",
        `${range[1] > range[0] ? "From" : "At"} ${log.when(range[0])} `,
        link(`(${log.where(began)})`, () => view.open({ log, place: began })),
        range[1] > range[0] && ` to ${log.timeAt(range[1])}`,
        others,
        ". ",
        button("Zoom to it", zoom, "button.zooms"),
    );
}

/**
 * @param {View} view
 * @param {Log} log
 * @param {Finding} finding
 * @param {Finding} [root] If it is a symptom.
 */
function articleOf(view, log, finding, root) {
    const mark = log.runs.length > 0 ? markOf(log, finding) : null;
    const run = log.hasSeveralRuns && mark && ` in ${log.runName(log.runNumbered(finding.run))}`;
    const head = element("summary", element("h3", finding.title, run), element("code", finding.id));
    const step = finding.next_step !== root?.next_step && finding.next_step;
    const details = document.createElement("details");
    details.className = root ? "finding symptom" : "finding";
    fill(
        details,
        head,
        element("p", ...withWholeFlags(finding.summary)),
        mark && stretchOf(view, mark, finding),
        evidenceOf(view, log, finding),
        step && element("p", element("b", "Next: "), ...withWholeFlags(step)),
    );
    head.addEventListener("click", () => {
        if (!details.open) view.setMark(mark);
        else if (view.mark === mark) view.setMark(null);
    });
    return { details, mark };
}

/** @param {Diagnosis} diagnosis */
function adviceOf({ advice }) {
    const flags =
        advice.flags.length > 0 && element("pre.flags", ...withWholeFlags(advice.flags.join(" ")));
    return [
        flags && element("h3", "Flags to try"),
        advice.summary && element("p", ...withWholeFlags(advice.summary)),
        flags,
    ];
}

/** @param {Log} log */
const lossesOf = ({ report }) =>
    report.unreadable.count + report.missing.count + report.skipped.count;

/** Green is only for a log that was read whole, and had something to judge. @param {Log} log */
function verdictWithoutFindings(log) {
    if (log.report.pauses.count === 0) return element("p.notice", "This log holds no pauses.");
    if (lossesOf(log) > 0) return element("p.notice", "No findings in what could be read.");
    return element("p.healthy", "No findings.");
}

/**
 * @param {View} view
 * @param {Log} log
 * @param {Diagnosis} diagnosis
 * @param {boolean} opensFirst
 */
function listOf(view, log, diagnosis, opensFirst) {
    const { findings } = diagnosis;
    const articles = findings.map((finding) =>
        articleOf(
            view,
            log,
            finding,
            findings.find(({ id }) => id === finding.cause),
        ),
    );
    // A zoom can swap the list for one run's. The finding that the reader is on stays open.
    const kept = articles.find(({ mark }) => mark && mark.label === view.mark?.label);
    const chosen = kept ?? articles.at(0);
    if (chosen) chosen.details.open = opensFirst || chosen === kept;
    if (view.logs.length === 1) view.mark = chosen?.mark ?? null;
    return chosen ? articles.map(({ details }) => details) : [verdictWithoutFindings(log)];
}

/**
 * Call it before the charts are set up, since it chooses what they mark.
 * @param {View} view
 * @param {Log} log
 * @param {string} side What to add to the heading.
 */
export function findingsOf(view, log, side) {
    const section = element("section.findings");
    /** @type {Diagnosis | undefined} */
    let shown;
    view.on(["range"], () => {
        const diagnosis = log.diagnosisFor(view.range);
        if (diagnosis === shown) return;
        shown = diagnosis;
        const run = "run" in diagnosis ? ` of run ${diagnosis.run}` : "";
        // Beside the charts there is room to open one. Above them, it would push them away.
        const isBeside = view.logs.length === 1 && matchMedia("(min-width: 1100px)").matches;
        const live = diagnosis.live_data;
        const isSaid = diagnosis.findings.some(({ id }) => id === "leak");
        const ofRun = log.hasSeveralRuns ? ` in run ${live.run}` : "";
        fill(
            section,
            element("h2", `Findings${run}${side}`),
            ...listOf(view, log, diagnosis, isBeside),
            live.samples > 1 &&
                !isSaid &&
                element("p", element("b", `Trend${ofRun}: `), live.summary),
            ...adviceOf(diagnosis),
            lossesOf(log) > 0 &&
                element(
                    "p.hint",
                    "The figures lack what could not be read; the last tables list it.",
                ),
            ...log.report.notes.map((note) => element("p.hint", ...withWholeFlags(note))),
        );
    });
    return section;
}
