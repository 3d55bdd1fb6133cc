// Made-up GC logs, as noisy as real ones. Each function yields a log's lines.

import { closeSync, openSync, writeSync } from "node:fs";

const START_DATE_MS = Date.parse("2025-03-01T09:00:00Z");

/** The date at an uptime, in the zone +0100. */
const dateAt = (ms) => `${new Date(START_DATE_MS + ms + 3600e3).toISOString().slice(0, -1)}+0100`;

/** Logs of different lengths differ from their first line on, as two JVMs' logs would. */
function randomNumbers(seed) {
    let state = 12345 + seed * 1001;
    return (low, high) => {
        state = (state * 48271) % 2147483647;
        return low + ((high - low) * state) / 2147483647;
    };
}

export function writeLog(file, ...logs) {
    const descriptor = openSync(file, "w");
    let text = "";
    for (const lines of logs) {
        for (const line of lines) {
            text += `${line}\n`;
            if (text.length < 1 << 20) continue;
            writeSync(descriptor, text);
            text = "";
        }
    }
    writeSync(descriptor, text);
    closeSync(descriptor);
    return file;
}

/**
 * Parallel on JDK 8, with dates and details. `change(pause)` may alter each pause, which has a
 * `number`, an `ms`, the `gapMs` before it, `isFull`, and the `liveKb` that a full one leaves.
 */
export function* parallelLog(count, change = () => {}) {
    const random = randomNumbers(count);
    let [nowMs, oldKb, survivorKb] = [1000, 100000, 0];
    for (let number = 0; number < count; number++) {
        const isFull = oldKb > 1200000;
        const ms = isFull ? random(200, 350) : 3 + random(0, 4) ** 2;
        const pause = { number, ms, isFull, gapMs: random(400, 1200), liveKb: random(3e5, 3.2e5) };
        change(pause);
        nowMs += Math.round(pause.gapMs);
        const [youngBefore, oldBefore] = [524288 + survivorKb, oldKb];
        survivorKb = pause.isFull ? 0 : Math.round(random(8000, 40000));
        oldKb = Math.round(pause.isFull ? pause.liveKb : oldKb + random(0, 3000));
        const title = pause.isFull ? "Full GC (Ergonomics)" : "GC (Allocation Failure)";
        const old = pause.isFull ? ` [ParOldGen: ${oldBefore}K->${oldKb}K(1398272K)]` : "";
        const [user, real] = [pause.ms / 300, pause.ms / 1000].map((seconds) => seconds.toFixed(2));
        yield `${dateAt(nowMs)}: ${(nowMs / 1000).toFixed(3)}: [${title} ` +
            `[PSYoungGen: ${youngBefore}K->${survivorKb}K(611840K)]${old} ` +
            `${youngBefore + oldBefore}K->${survivorKb + oldKb}K(2010112K), ` +
            `${(pause.ms / 1000).toFixed(7)} secs] [Times: user=${user} sys=0.00, real=${real} secs]`;
        nowMs += Math.ceil(pause.ms);
    }
}

/** G1 with unified logging: phases, a safepoint for each pause, and a cycle every so many. */
export function* g1Log(count, pausesPerCycle) {
    const random = randomNumbers(count);
    let [nowMs, heapMb] = [1000, 400];
    const line = (text) => `[${(nowMs / 1000).toFixed(3)}s] ${text}`;
    const cycle = ["Young (Concurrent Start)", "Remark", "Cleanup", "Young (Mixed)"];
    for (let id = 0; id < count; id++) {
        const step = id % pausesPerCycle;
        const kind = cycle[step] ?? "Young (Normal)";
        const isYoung = kind.startsWith("Young");
        const title = `GC(${id}) Pause ${kind}${isYoung ? " (G1 Evacuation Pause)" : ""}`;
        const [gapMs, ms] = [random(400, 1200), 3 + random(0, 4) ** 2];
        nowMs += gapMs;
        if (kind === "Remark") yield line(`GC(${id}) Concurrent Mark ${(gapMs - 5).toFixed(3)}ms`);
        yield line(title);
        nowMs += ms;
        const beforeMb = heapMb + (isYoung ? Math.round(random(580, 620)) : 0);
        heapMb = Math.round(step === 3 ? random(390, 410) : heapMb + random(0, 3));
        if (isYoung) yield line(`GC(${id})   Evacuate Collection Set: ${(ms * 0.8).toFixed(1)}ms`);
        yield line(`${title} ${beforeMb}M->${heapMb}M(2048M) ${ms.toFixed(3)}ms`);
        const [reachingNs, atNs] = [random(2e4, 2e5), ms * 1e6 + random(1e4, 1e5)].map(Math.round);
        yield line(
            `Safepoint "G1CollectForAllocation", Time since last: ${Math.round(gapMs * 1e6)} ns, ` +
                `Reaching safepoint: ${reachingNs} ns, At safepoint: ${atNs} ns, ` +
                `Total: ${reachingNs + atNs} ns`,
        );
    }
}

/** ZGC: each cycle has three pauses, and a concurrent phase after each. */
export function* zgcLog(count) {
    const random = randomNumbers(count);
    const steps = {
        "Mark Start": "Mark",
        "Mark End": "Select Relocation Set",
        "Relocate Start": "Relocate",
    };
    for (let id = 0, nowMs = 1000; id < count / 3; id++) {
        const line = (text) => `[${(nowMs / 1000).toFixed(3)}s] GC(${id}) ${text}`;
        nowMs += random(1000, 4000);
        for (const [pause, phase] of Object.entries(steps)) {
            yield line(`Pause ${pause} ${random(0.005, 0.03).toFixed(3)}ms`);
            const ms = random(10, 100);
            nowMs += ms;
            yield line(`Concurrent ${phase} ${ms.toFixed(3)}ms`);
        }
        const [before, after] = [random(800, 1000), random(200, 250)].map(
            (mb) => `${Math.round(mb)}M(${Math.round(mb / 12)}%)`,
        );
        yield line(`Garbage Collection (Allocation Rate) ${before}->${after}`);
    }
}
