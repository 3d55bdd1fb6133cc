// Where the axes have labels, and what they say. An axis has one unit.

import { DAY_US, SECOND_US, clock, grouped } from "./format.js";
/** @import {Log, Range, Run} from "./log.js" */

/** @typedef {[factor: number, suffix: string][]} Units From the smallest up. */
/** @typedef {{at: number, label: string, below?: string}} Tick */

/** @type {Units} */
export const SIZE_UNITS = [
    [1, "K"],
    [2 ** 10, "M"],
    [2 ** 20, "G"],
];
/** @type {Units} */
export const RATE_UNITS = SIZE_UNITS.map(([factor, suffix]) => [factor, `${suffix}/s`]);
/** @type {Units} */
export const DURATION_UNITS = [
    [1, " ms"],
    [1e3, " s"],
];

/** The least of 1, 2 or 5 times a power of ten that is at least the value.
 * @param {number} value */
function roundStep(value) {
    const power = 10 ** Math.floor(Math.log10(value));
    return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}

/** @param {number} step */
const decimalsFor = (step) => Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));

/**
 * From zero to the first tick that is at least `highest`.
 * @param {number} highest
 * @param {Units} units
 * @param {number} mostSteps
 * @returns {Tick[]}
 */
export function valueTicks(highest, units, mostSteps) {
    const [factor, suffix] = units.findLast(([unit]) => highest >= 2 * unit) ?? units[0];
    const top = highest / factor || 1;
    const step = roundStep(top / mostSteps);
    return Array.from({ length: Math.ceil(top / step) + 1 }, (_, i) => ({
        at: i * step * factor,
        label: grouped(i * step, decimalsFor(step)) + suffix,
    }));
}

const MINUTE_US = 60 * SECOND_US;
const HOUR_US = 60 * MINUTE_US;
const CLOCK_STEPS_US = [
    ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * SECOND_US),
    ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE_US),
    ...[1, 2, 3, 6, 12, 24].map((hours) => hours * HOUR_US),
];

/** @param {number} leastUs */
function timeStep(leastUs) {
    if (leastUs < SECOND_US / 2) return roundStep(Math.max(1000, leastUs));
    return CLOCK_STEPS_US.find((us) => us >= leastUs) ?? roundStep(leastUs / DAY_US) * DAY_US;
}

/**
 * @param {Log} log
 * @param {Range} range
 * @param {number} stepUs
 */
function clockTicks(log, [from, to], stepUs) {
    const labelEnd = stepUs >= MINUTE_US ? 16 : stepUs >= SECOND_US ? 19 : 23;
    /** @type {Tick[]} */
    const ticks = [];
    // Each tick is found from the clock just after the last, since a clock can jump.
    for (let x = from, day = ""; ; x += stepUs * 0.7) {
        const nowUs = log.localUsAt(x);
        const tickUs = Math.ceil(nowUs / stepUs) * stepUs;
        x += tickUs - nowUs;
        if (!(x <= to)) return ticks;
        if (Math.abs(log.localUsAt(x) - tickUs) > stepUs / 10) continue;
        const text = clock(tickUs);
        const [date, time] = [text.slice(0, 10), text.slice(11, labelEnd)];
        if (stepUs >= DAY_US) ticks.push({ at: x, label: date });
        else ticks.push({ at: x, label: time, below: date === day ? "" : date });
        day = date;
    }
}

/**
 * @param {Log} log
 * @param {Run} run
 * @param {Range} range Within the run.
 * @param {number} leastUs Between two ticks.
 * @param {boolean} showsClock
 * @returns {Tick[]}
 */
export function timeTicks(log, run, range, leastUs, showsClock) {
    const countStep = roundStep(Math.max(1, leastUs / SECOND_US)) * SECOND_US;
    const stepUs = run.hasTimes ? timeStep(leastUs) : countStep;
    if (run.hasDates && showsClock) return clockTicks(log, range, stepUs);

    /** @type {Units} */
    const units = [
        [SECOND_US, " s"],
        [MINUTE_US, " min"],
        [HOUR_US, " h"],
        [DAY_US, " d"],
    ];
    const [factor, suffix] = units.findLast(([unit]) => stepUs >= unit) ?? units[0];
    const zero = run.hasTimes ? run.shift : run.left - SECOND_US;
    const ticks = [];
    for (let i = Math.ceil((range[0] - zero) / stepUs); i * stepUs + zero <= range[1]; i++) {
        const label = run.hasTimes
            ? grouped((i * stepUs) / factor, decimalsFor(stepUs / factor)) + suffix
            : `event ${grouped((i * stepUs) / SECOND_US)}`;
        ticks.push({ at: i * stepUs + zero, label });
    }
    return ticks;
}
