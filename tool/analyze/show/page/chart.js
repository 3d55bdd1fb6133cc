// Draws the charts, as SVG so that they take the page's colours and print sharply.

import { element, fill, svgElement } from "./dom.js";
import { size } from "./format.js";
import { holds } from "./log.js";
import { timeTicks, valueTicks } from "./ticks.js";
import { pixelX, pixelY, traceOf } from "./trace.js";
/** @import {Log} from "./log.js" */
/** @import {Series, Topic} from "./series.js" */
/** @import {Tick} from "./ticks.js" */
/** @import {Scale, Trace} from "./trace.js" */
/** @import {View} from "./view.js" */

const MARGIN = { left: 66, right: 10, top: 14, bottom: 32 };
/** Between the axis and the first position, so that a dot there is whole. */
const INSET = 5;
const PAPER_PIXELS = 700;
const TICK_PIXELS = { x: 84, y: 26 };
const LETTER_PIXELS = 6.5;
/** A ceiling that is more than this many times the data's height is left off the scale. */
const HIGHEST_CEILING = 5;

export class Chart {
    /** @type {Trace[]} */
    traces = [];
    /** @type {Scale} */
    scale = { left: 0, perUs: 1, from: 0, bottom: 0, perUnit: 1 };
    width = 0;
    /** The topmost chart names the marked stretch. */
    isFirst = false;

    /**
     * @param {View} view
     * @param {Log} log
     * @param {Topic} topic
     * @param {Series[]} series
     */
    constructor(view, log, topic, series) {
        this.view = view;
        this.log = log;
        this.topic = topic;
        this.series = series;
        this.legend = element("div.legend");
        this.drawing = svgElement("g", {});
        this.svg = svgElement("svg", { "aria-hidden": "true" }, this.drawing);
        this.frame = element("div.plot", this.svg);
        const side = view.logs.length > 1 ? [", before", ", after"][view.logs.indexOf(log)] : "";
        this.title = topic.title + side;
        const caption = element("figcaption", element("h3", this.title), this.legend);
        this.figure = element("figure", caption, this.frame);
    }

    measure() {
        const { isPrinting, logs } = this.view;
        this.width = isPrinting ? PAPER_PIXELS / logs.length : this.frame.clientWidth;
    }

    get #pixels() {
        return Math.max(10, this.width - MARGIN.left - MARGIN.right - INSET);
    }

    /** Finds what lies in the range, and returns the height that it needs. */
    trace() {
        this.traces = this.series.map((s) => traceOf(this.log, s, this.view.drawn, this.#pixels));
        /** @param {Trace[]} traces */
        const highestOf = (traces) => Math.max(0, ...traces.map(({ highest }) => highest));
        const data = highestOf(this.traces.filter(({ series }) => !series.isCeiling));
        const all = highestOf(this.traces);
        return all > HIGHEST_CEILING * data ? data : all;
    }

    /** @param {number} highest */
    draw(highest) {
        const { height, units } = this.topic;
        const [from, to] = this.view.drawn;
        const bottom = height - MARGIN.bottom;
        const ticks = valueTicks(highest, units, (bottom - MARGIN.top) / TICK_PIXELS.y);
        const top = ticks[ticks.length - 1].at;
        const [perUs, perUnit] = [this.#pixels / (to - from), (bottom - MARGIN.top) / top];
        this.scale = { left: MARGIN.left + INSET, perUs, from, bottom, perUnit };

        /** @param {Trace} trace */
        const fits = (trace) => trace.highest <= top * 1.001;
        const present = this.traces.filter((trace) => trace.highest >= 0);
        const paths = present.filter(fits).map(({ series: { style, colour, name }, path }) =>
            svgElement("path", {
                class: `${style} ${colour}`,
                "data-name": name,
                d: path(this.scale),
            }),
        );
        this.svg.setAttribute("viewBox", `0 0 ${this.width} ${height}`);
        fill(
            this.drawing,
            ...this.#shading(),
            paths.length > 0 ? this.#valueAxis(ticks) : this.#emptyNote(),
            this.#timeAxis(),
            ...paths,
        );
        fill(
            this.legend,
            ...present.map((trace) => {
                const { style, colour, name } = trace.series;
                const note = !fits(trace) && ` ${size(trace.highest)}, off the scale`;
                return element("span", element(`i.${style}.${colour}`), name, note);
            }),
        );
    }

    #emptyNote() {
        const [x, y] = [MARGIN.left + this.#pixels / 2, this.scale.bottom / 2];
        const text = this.series.length > 0 ? "None in this range" : "None in this log";
        return svgElement("text", { x, y, "text-anchor": "middle" }, text);
    }

    /** @param {Tick[]} ticks */
    #valueAxis(ticks) {
        const parts = ticks.flatMap(({ at, label }) => {
            const y = Math.round(pixelY(this.scale, at)) + 0.5;
            const [x1, x2] = [MARGIN.left, this.width - MARGIN.right];
            return [
                svgElement("line", { x1, x2, y1: y, y2: y }),
                svgElement("text", { x: x1 - 5, y: y + 4, "text-anchor": "end" }, label),
            ];
        });
        return svgElement("g", { class: "y-axis" }, ...parts);
    }

    #timeAxis() {
        const { log, scale, view } = this;
        const axis = svgElement("g", { class: "x-axis" });
        const taken = [-Infinity, -Infinity]; // how far each row of labels reaches
        /** @type {(row: number, x: number, text: string) => boolean} */
        const write = (row, x, text) => {
            const half = (text.length * LETTER_PIXELS) / 2;
            x = Math.min(x, this.width - half);
            if (x - half < taken[row]) return false;
            taken[row] = x + half + 4;
            const y = scale.bottom + 16 + 13 * row;
            axis.append(svgElement("text", { x, y, "text-anchor": "middle" }, text));
            return true;
        };
        const leastUs = TICK_PIXELS.x / scale.perUs;
        for (const run of log.runsIn(view.drawn)) {
            const [from, to] = [
                Math.max(run.left, view.drawn[0]),
                Math.min(run.right, view.drawn[1]),
            ];
            for (const tick of timeTicks(log, run, [from, to], leastUs, view.showsClock)) {
                const x = Math.round(pixelX(scale, tick.at)) + 0.5;
                if (!write(0, x, tick.label)) continue;
                if (tick.below) write(1, x, tick.below);
                axis.append(
                    svgElement("line", { x1: x, x2: x, y1: MARGIN.top, y2: scale.bottom + 4 }),
                );
            }
        }
        return axis;
    }

    /** The runs, if there are several; the marked stretch; and the event that is open. */
    #shading() {
        const { log, view } = this;
        const runs = log.runs.length > 1 ? log.runsIn(view.drawn) : [];
        const bands =
            runs.length > this.#pixels / 2
                ? []
                : runs.map((run) =>
                      this.#band("run", run.left, run.right, [
                          log.runName(run),
                          `run ${run.number}`,
                      ]),
                  );
        if (view.mark?.log === log)
            bands.push(
                this.#band("mark", ...view.mark.range, this.isFirst ? [view.mark.label] : []),
            );
        const { subject } = view;
        if (subject?.log === log && "row" in subject && holds(view.drawn, log.x[subject.row]))
            bands.push(this.#band("open", log.x[subject.row], log.x[subject.row]));
        if (subject?.log === log && "cycle" in subject) {
            const [from, to] = [log.cycles.x[subject.cycle], log.cycles.end[subject.cycle]];
            bands.push(this.#band("open", from, to));
        }
        return bands;
    }

    /**
     * @param {"run" | "mark" | "open"} kind
     * @param {number} from
     * @param {number} to
     * @param {string[]} labels The first that fits is written.
     */
    #band(kind, from, to, labels = []) {
        const { scale, view } = this;
        if (to < view.drawn[0] || from > view.drawn[1]) return null;
        const x = pixelX(scale, Math.max(from, view.drawn[0])) - 1.5;
        const width = pixelX(scale, Math.min(to, view.drawn[1])) + 1.5 - x;
        // A mark's label stands above the plot, where it can be wider than the mark.
        const room = kind === "mark" ? this.width : width;
        const label = labels.find(({ length }) => length * LETTER_PIXELS < room);
        const left = Math.min(x + 3, this.width - (label ?? "").length * LETTER_PIXELS);
        const at = { x: left, y: MARGIN.top + (kind === "mark" ? -4 : 12) };
        return svgElement(
            "g",
            { class: kind },
            svgElement("rect", { x, width, y: MARGIN.top, height: scale.bottom - MARGIN.top }),
            label && svgElement("text", at, label),
        );
    }
}

/**
 * Draws the charts of one topic, one for each log, on the same scales.
 * @param {Chart[]} charts
 */
export function drawTogether(charts) {
    const highest = Math.max(...charts.map((chart) => chart.trace()));
    for (const chart of charts) chart.draw(highest);
}
