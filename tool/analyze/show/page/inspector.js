// The panel that shows whatever was opened: an event, a cycle or a line of the log.

import { cycleSheet } from "./cycle_sheet.js";
import { button, byId, element, fill } from "./dom.js";
import { eventSheet, quotation } from "./event_sheet.js";
import { capitalised } from "./format.js";
/** @import {Child} from "./dom.js" */
/** @import {Log} from "./log.js" */
/** @import {Subject, View} from "./view.js" */

/** @typedef {import("./event_sheet.js").Sheet & {actions: Child[]}} Panel */

const NEIGHBOURS = 10;

/** @type {(view: View, text: string, subject: Subject | false) => HTMLElement} */
function buttonTo(view, text, subject) {
    const made = button(text, () => subject && view.open(subject));
    made.toggleAttribute("disabled", !subject);
    return made;
}

/** @type {(view: View, log: Log, row: number) => Panel} */
function eventPanel(view, log, row) {
    const { type } = log.shapeOf(row);
    const alike = log.rowsOf((shape) => shape.type === type);
    const at = alike.indexOf(row);
    const [from, to] = [at - NEIGHBOURS, at + NEIGHBOURS].map(
        (i) => log.x[alike[Math.max(0, Math.min(alike.length - 1, i))]],
    );
    const end = log.x[row] + log.events.ms[row] * 1000;
    const run = log.runAt(log.x[row]);
    // Stamps are rounded, so a cycle's first pause can seem to start just before it.
    const cycle = log.cycles.within([log.x[row], log.x[row] + 1000]).at(-1);
    return {
        ...eventSheet(log, row),
        actions: [
            buttonTo(view, "Previous", at > 0 && { log, row: alike[at - 1] }),
            buttonTo(view, "Next", at + 1 < alike.length && { log, row: alike[at + 1] }),
            cycle !== undefined && buttonTo(view, "Cycle", { log, cycle }),
            button(
                "Zoom here",
                () =>
                    view.zoomAround([
                        Math.max(run.left, from),
                        Math.min(run.right, Math.max(to, end)),
                    ]),
                "button.zooms",
            ),
        ],
    };
}

/** @type {(view: View, log: Log, cycle: number) => Panel} */
const cyclePanel = (view, log, cycle) => ({
    ...cycleSheet(view, log, cycle),
    actions: [
        buttonTo(view, "Previous", cycle > 0 && { log, cycle: cycle - 1 }),
        buttonTo(view, "Next", cycle + 1 < log.cycles.count && { log, cycle: cycle + 1 }),
        button("Zoom here", () => view.zoomAround([log.cycles.x[cycle], log.cycles.end[cycle]])),
    ],
});

/** @type {(view: View, subject: Subject) => Panel} */
function panelOf(view, subject) {
    if ("row" in subject) return eventPanel(view, subject.log, subject.row);
    if ("cycle" in subject) return cyclePanel(view, subject.log, subject.cycle);
    const { log, place } = subject;
    return {
        title: capitalised(log.where(place)),
        parts: [quotation(log, place, [])],
        actions: [],
    };
}

/** Call it before the charts are set up, since it finds the event that they mark.
 * @param {View} view */
export function showInspector(view) {
    const inspector = byId("inspector");
    /** @type {Element | null} */
    let opener = null;
    document.addEventListener("keydown", ({ key }) => key === "Escape" && view.open(null));

    view.on(["subject"], () => {
        if (view.subject && "place" in view.subject) {
            const { log, place } = view.subject;
            const row = log.rowAtPlace(place);
            if (row >= 0) view.subject = { log, row };
        }
        const focused = document.activeElement;
        const wasInside = inspector.contains(focused);
        inspector.hidden = !view.subject;
        if (!view.subject) {
            if (wasInside && opener instanceof HTMLElement) opener.focus({ preventScroll: true });
            return;
        }
        const { title, parts, actions } = panelOf(view, view.subject);
        const side =
            view.logs.length > 1 && ["Before: ", "After: "][view.logs.indexOf(view.subject.log)];
        const buttons = element(
            "div.buttons",
            ...actions,
            button("Close", () => view.open(null)),
        );
        fill(inspector, element("header", element("h2", side, title), buttons), ...parts);
        inspector.scrollTop = 0;

        // The focus stays on "Next", so that a key steps through the pauses.
        if (!wasInside) opener = focused;
        const same = [...buttons.querySelectorAll("button")].find(
            ({ textContent, disabled }) =>
                wasInside && !disabled && textContent === focused?.textContent,
        );
        (same ?? inspector).focus({ preventScroll: true });

        // The panel must not cover the chart or the row that it was opened from.
        if (wasInside || !opener || opener === document.body) return;
        const { top, bottom } = opener.getBoundingClientRect();
        const coveredPixels = bottom - inspector.getBoundingClientRect().top;
        if (coveredPixels > 0 && top < innerHeight) scrollBy(0, coveredPixels + 8);
    });
}
