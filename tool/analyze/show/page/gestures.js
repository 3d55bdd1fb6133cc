// What the mouse, a finger and the keyboard do in a chart.

import { Cursor } from "./cursor.js";
import { element } from "./dom.js";
/** @import {Chart} from "./chart.js" */

/** A press that moves less than this is a click. */
const DRAG_PIXELS = 6;

/**
 * @param {Chart} chart
 * @param {Cursor} cursor
 */
function followPointer(chart, cursor) {
    const { frame, view } = chart;
    const selection = element("div.selection");
    /** @type {{left: number, top: number, pans: boolean} | null} */
    let press = null;

    /** @param {PointerEvent} event */
    function pixelOf({ clientX, clientY }) {
        const box = frame.getBoundingClientRect();
        return {
            left: Math.max(0, Math.min(box.width, clientX - box.left)),
            top: clientY - box.top,
        };
    }
    /** @param {number} left */
    const xAt = (left) => view.range[0] + (left - chart.scale.left) / chart.scale.perUs;
    function release() {
        press = null;
        selection.remove();
    }

    frame.addEventListener("pointerdown", (event) => {
        if (event.button !== 0 || !event.isPrimary) return;
        press = { ...pixelOf(event), pans: event.shiftKey };
        frame.setPointerCapture(event.pointerId);
    });
    frame.addEventListener("pointermove", (event) => {
        const { left, top } = pixelOf(event);
        if (!press) return cursor.pointAt(left, top);
        if (press.pans) return view.previewPan(xAt(press.left) - xAt(left));
        if (Math.abs(left - press.left) < DRAG_PIXELS) return selection.remove();
        cursor.show(null);
        selection.style.left = `${Math.min(left, press.left)}px`;
        selection.style.width = `${Math.abs(left - press.left)}px`;
        frame.append(selection);
    });
    frame.addEventListener("pointerup", (event) => {
        if (!press) return;
        const [start, { left, top }] = [press, pixelOf(event)];
        const [across, down] = [Math.abs(left - start.left), Math.abs(top - start.top)];
        release();
        if (start.pans) {
            view.panBy(xAt(start.left) - xAt(left));
        } else if (across >= DRAG_PIXELS && across * 4 > down) {
            view.zoomTo([xAt(Math.min(left, start.left)), xAt(Math.max(left, start.left))]);
        } else if (down < DRAG_PIXELS) {
            cursor.pointAt(left, top);
            cursor.open();
        }
    });
    // The browser cancels a touch that it takes over to scroll the page.
    frame.addEventListener("pointercancel", () => {
        release();
        view.previewPan(0);
    });
    frame.addEventListener("pointerleave", () => cursor.show(null));
}

/**
 * @param {Chart} chart
 * @param {Cursor} cursor
 */
function followKeys({ frame, view, title }, cursor) {
    /** @param {1 | -1} direction */
    const pan = (direction) => view.panBy((direction * (view.range[1] - view.range[0])) / 4);
    /** @type {Record<string, (event: KeyboardEvent) => void>} */
    const actions = {
        ArrowLeft: ({ shiftKey }) => (shiftKey ? pan(-1) : cursor.step(-1)),
        ArrowRight: ({ shiftKey }) => (shiftKey ? pan(1) : cursor.step(1)),
        ArrowUp: () => cursor.pickHighest(),
        Enter: () => cursor.open(),
        "+": () => view.zoomBy(1 / 2, cursor.x),
        "=": () => view.zoomBy(1 / 2, cursor.x),
        "-": () => view.zoomBy(2, cursor.x),
        0: () => view.showAll(),
        Backspace: () => view.goBack(),
    };
    frame.tabIndex = 0;
    frame.setAttribute("role", "application");
    frame.setAttribute("aria-label", `Chart: ${title}`);
    frame.setAttribute("aria-describedby", "keys");
    frame.addEventListener("keydown", (event) => {
        if (!(event.key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
        event.preventDefault();
        actions[event.key](event);
    });
}

/** Call it once the chart is set to be drawn on each change. @param {Chart} chart */
export function makeInteractive(chart) {
    const cursor = new Cursor(chart);
    followPointer(chart, cursor);
    followKeys(chart, cursor);
    chart.view.on(["range", "drawing"], () => cursor.refresh());
}
