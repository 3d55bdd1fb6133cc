// Numbers and times, rounded for people.

/** @import {Figure} from "./data" */

export const SECOND_US = 1e6;
export const DAY_US = 86400 * SECOND_US;
const NO_FIGURE = "–";

/** @type {(figure: Figure | undefined) => figure is number} */
export const isKnown = (figure) => Number.isFinite(figure);

/** @type {(value: number, decimals?: number) => string} */
export const grouped = (value, decimals = 0) =>
    value.toFixed(decimals).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} value */
const threeDigits = (value) =>
    grouped(value, value < 0.9995 ? 3 : value < 9.995 ? 2 : +(value < 99.95));

/** As the text report writes it, so that a figure reads the same here and in a finding.
 * @param {Figure | undefined} kb */
export function size(kb) {
    if (!isKnown(kb)) return NO_FIGURE;
    if (kb < 1024) return `${kb.toFixed(0)}K`;
    return kb < 10 * 2 ** 20 ? `${(kb / 1024).toFixed(1)}M` : `${(kb / 2 ** 20).toFixed(1)}G`;
}

/** @param {Figure | undefined} kbPerSecond */
export const rate = (kbPerSecond) => (isKnown(kbPerSecond) ? `${size(kbPerSecond)}/s` : NO_FIGURE);

/** @param {Figure} ms */
export function duration(ms) {
    if (!isKnown(ms)) return NO_FIGURE;
    if (ms === 0) return "0 ms";
    if (ms < 2e3) return `${threeDigits(ms)} ms`;
    if (ms < 600e3) return `${threeDigits(ms / 1e3)} s`;
    if (ms < 7200e3) return `${grouped(ms / 60e3, 1)} min`;
    return ms < 72 * 3600e3 ? `${grouped(ms / 3600e3, 1)} h` : `${grouped(ms / 86400e3, 1)} days`;
}

/** Never rounds up to a perfect score. @param {Figure} value */
export function percent(value) {
    if (!isKnown(value)) return NO_FIGURE;
    return value > 99.99 ? ">99.99%" : `${value.toFixed(value < 99 ? 1 : 2)}%`;
}

/** @param {number} us */
export const uptime = (us) => `${grouped(us / SECOND_US, 3)} s`;

/** "2025-03-01 14:00:07.250", for microseconds since 1970 on the log's own clock.
 * @param {number} localUs */
export function clock(localUs) {
    const date = new Date(Math.floor(localUs / 1000));
    return isKnown(date.getTime()) ? date.toISOString().slice(0, -1).replace("T", " ") : NO_FIGURE;
}

/** @param {number} minutes */
export const zoneName = (minutes) =>
    `UTC${minutes < 0 ? "−" : "+"}${clock(Math.abs(minutes) * 60 * SECOND_US).slice(11, 16)}`;
