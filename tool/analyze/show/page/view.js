// What the reader is looking at. The parts of the page change it here, and hear of changes here.

/** @import {Log, Range} from "./log.js" */

/**
 * @typedef {{log: Log, row: number} | {log: Log, cycle: number}
 *     | {log: Log, place: import("./data").Place}} Subject What the inspector shows.
 * @typedef {{log: Log, range: Range, label: string}} Mark A stretch that the charts shade.
 * @typedef {"range" | "drawing" | "subject"} Change
 */

const SHORTEST_RANGE_US = 2000;

export class View {
    /** @type {Range[]} */
    #earlierRanges = [];
    /** @type {[Change[], () => unknown][]} */
    #listeners = [];
    /** @type {Mark | null} */
    mark = null;
    /** @type {Subject | null} */
    subject = null;
    isPrinting = false;

    /** @param {Log[]} logs */
    constructor(logs) {
        this.logs = logs;
        /** Two logs are lined up by their starts, which dates would hide. */
        this.showsClock = logs.length === 1;
        this.length = Math.max(...logs.map((log) => log.length));
        /** What the figures cover. @type {Range} */
        this.range = [0, this.length];
        /** What the charts show: the same, except in the middle of a drag. */
        this.drawn = this.range;
    }

    /**
     * @param {Change[]} changes
     * @param {() => unknown} listener
     */
    on(changes, listener) {
        this.#listeners.push([changes, listener]);
    }

    /** @param {Change} change */
    announce(change) {
        for (const [changes, listener] of this.#listeners) if (changes.includes(change)) listener();
    }

    get isZoomed() {
        return this.range[0] > 0 || this.range[1] < this.length;
    }

    get canGoBack() {
        return this.#earlierRanges.length > 0;
    }

    /** Slides a range into the log. Its ends are whole milliseconds, which --from can name.
     * @param {Range} range
     * @returns {Range} */
    #fitted([from, to]) {
        const width = Math.min(this.length, Math.max(SHORTEST_RANGE_US, to - from));
        const left = Math.max(0, Math.min(from, this.length - width));
        return [Math.round(left / 1000) * 1000, Math.round((left + width) / 1000) * 1000];
    }

    /** @param {Range} range */
    #show(range) {
        this.range = this.drawn = range;
        this.announce("range");
    }

    /** @param {Range} range */
    moveTo(range) {
        const fitted = this.#fitted(range);
        if (`${fitted}` !== `${this.range}`) this.#earlierRanges.push(this.range);
        this.#show(fitted);
    }

    /** What lies outside the log is cut off. @param {Range} range */
    zoomTo([from, to]) {
        this.moveTo([Math.max(0, from), Math.min(this.length, to)]);
    }

    /** With some of what came before and after. @param {Range} range */
    zoomAround([from, to]) {
        const margin = Math.max((to - from) / 10, SHORTEST_RANGE_US);
        this.zoomTo([from - margin, to + margin]);
    }

    /**
     * @param {number} factor Below 1 to zoom in.
     * @param {number} [centre] The x that stays where it is.
     */
    zoomBy(factor, centre = (this.range[0] + this.range[1]) / 2) {
        const [from, to] = this.range.map((x) => centre + (x - centre) * factor);
        this.moveTo([from, to]);
    }

    /** @param {number} us */
    panBy(us) {
        this.moveTo([this.range[0] + us, this.range[1] + us]);
    }

    /** Moves the charts alone. @param {number} us */
    previewPan(us) {
        this.drawn = this.#fitted([this.range[0] + us, this.range[1] + us]);
        this.announce("drawing");
    }

    showAll() {
        this.moveTo([0, this.length]);
    }

    goBack() {
        this.#show(this.#earlierRanges.pop() ?? this.range);
    }

    /** @param {Mark | null} mark */
    setMark(mark) {
        this.mark = mark;
        this.announce("drawing");
    }

    /** @param {Subject | null} subject */
    open(subject) {
        this.subject = subject;
        this.announce("subject");
    }
}
