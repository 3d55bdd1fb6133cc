// Picks a chart's points, by pointer or by key, and reads them out.

import { element, fill, svgElement } from "./dom.js";
import { capitalised } from "./format.js";
import { between, firstWhere } from "./search.js";
import { pixelX, pixelY } from "./trace.js";
/** @import {Chart} from "./chart.js" */
/** @import {Trace} from "./trace.js" */

/** @typedef {{trace: Trace, index: number}} Pick */

const REACH_PIXELS = 24;

/** @param {Pick} pick */
const xOfPick = ({ trace, index }) => trace.points.x[index];
/** @param {Pick} pick */
const yOfPick = ({ trace, index }) => trace.points.y[index];

export class Cursor {
    /** @type {Pick | null} */
    #pick = null;

    /** @param {Chart} chart */
    constructor(chart) {
        this.chart = chart;
        this.ring = svgElement("circle", { class: "ring", r: 6, visibility: "hidden" });
        this.readout = element("div.readout");
        this.readout.setAttribute("role", "status");
        chart.svg.append(this.ring);
        chart.frame.append(this.readout);
    }

    get #traces() {
        return this.chart.traces.filter(({ series }) => series.describe);
    }

    get x() {
        return this.#pick ? xOfPick(this.#pick) : undefined;
    }

    /** Picks the point that is nearest to a pixel, in both directions.
     * @param {number} left
     * @param {number} top */
    pointAt(left, top) {
        const { scale, view } = this.chart;
        const [at, reach] = [
            scale.from + (left - scale.left) / scale.perUs,
            REACH_PIXELS / scale.perUs,
        ];
        const [from, to] = [
            Math.max(at - reach, view.drawn[0]),
            Math.min(at + reach, view.drawn[1]),
        ];
        let [nearest, best] = [REACH_PIXELS ** 2, /** @type {Pick | null} */ (null)];
        for (const trace of this.#traces) {
            const [{ x, y, id }, { endOf }] = [trace.points, trace.series];
            const [first, end] = between(x, endOf ? -Infinity : from, to);
            for (let index = first; index < end; index++) {
                let [across, down] = [(x[index] - at) * scale.perUs, pixelY(scale, y[index]) - top];
                if (endOf) {
                    // anywhere in a bar counts, and of two bars the lower
                    across = Math.max(0, across, (at - endOf(id[index])) * scale.perUs);
                    down = down > 0 ? down : down / 1000;
                }
                if (across ** 2 + down ** 2 > nearest) continue;
                [nearest, best] = [across ** 2 + down ** 2, { trace, index }];
            }
        }
        this.show(best);
    }

    /** Picks the next point in time, of any series. @param {1 | -1} direction */
    step(direction) {
        const [traces, pick, { view }] = [this.#traces, this.#pick, this.chart];
        const now = this.x ?? (direction > 0 ? view.range[0] - 0.5 : view.range[1] + 0.5);
        const own = traces.findIndex(({ series }) => series === pick?.trace.series);
        const candidates = traces.flatMap((trace, i) => {
            const { x } = trace.points;
            // Points at the same x are taken series by series.
            const later = firstWhere(0, x.length, (j) => (i > own ? x[j] >= now : x[j] > now));
            const isOwn = i === own && pick && x[pick.index] === now;
            const index = isOwn ? pick.index + direction : later - (direction > 0 ? 0 : 1);
            return index >= 0 && index < x.length ? [{ trace, index }] : [];
        });
        candidates.sort((a, b) => xOfPick(a) - xOfPick(b));
        const next = candidates.at(direction > 0 ? 0 : -1);
        if (!next) return;
        const [from, to] = view.range;
        if (xOfPick(next) < from || xOfPick(next) > to) view.panBy(xOfPick(next) - (from + to) / 2);
        this.show(next);
    }

    pickHighest() {
        let best = /** @type {Pick | null} */ (null);
        for (const trace of this.#traces) {
            const [first, end] = between(trace.points.x, ...this.chart.view.range);
            for (let index = first; index < end; index++)
                if (!best || trace.points.y[index] > yOfPick(best)) best = { trace, index };
        }
        this.show(best);
    }

    /** After the chart was drawn anew. */
    refresh() {
        const [from, to] = this.chart.view.drawn;
        this.show(this.x !== undefined && this.x >= from && this.x <= to ? this.#pick : null);
    }

    /** @param {Pick | null} pick */
    show(pick) {
        if (!pick && !this.#pick) return;
        this.#pick = pick;
        const { scale, log, width, frame } = this.chart;
        this.ring.setAttribute("visibility", pick ? "visible" : "hidden");
        frame.classList.toggle("picking", pick !== null);
        if (!pick) return fill(this.readout);

        const left = Math.max(scale.left, pixelX(scale, xOfPick(pick)));
        const top = pixelY(scale, yOfPick(pick));
        this.ring.setAttribute("cx", `${left}`);
        this.ring.setAttribute("cy", `${top}`);
        const text = pick.trace.series.describe?.(pick.trace.points.id[pick.index], yOfPick(pick));
        fill(this.readout, element("b", capitalised(text ?? "")), " ", log.when(xOfPick(pick)));
        const isOnRight = left > width / 2;
        this.readout.style.left = isOnRight ? "" : `${left + 12}px`;
        this.readout.style.right = isOnRight ? `${width - left + 12}px` : "";
        this.readout.style.top = `${Math.max(0, top - 20)}px`;
    }

    open() {
        if (!this.#pick) return;
        const { trace, index } = this.#pick;
        this.chart.view.open(trace.series.subjectOf?.(trace.points.id[index]) ?? null);
    }
}
