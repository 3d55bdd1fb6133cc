// What html.c puts in the page. docs/analyzer.md describes the report, which is that of --json.

export interface PackedNumbers {
    count: number;
    data: string;
}

export interface PackedTable {
    filled: PackedNumbers;
    columns: (PackedNumbers & { name: string; steps: boolean })[];
}

export interface PackedLog {
    report: Report;
    collector: string;
    from?: string;
    to?: string;
    run?: number;
    /** In the log, before those options. */
    runCount: number;
    names: string[];
    collectors: string[];
    runs: PackedTable;
    cycles: PackedTable;
    live: PackedTable;
    events: {
        unitNs: number;
        unitKb: number;
        isThinned: boolean;
        shapes: Shape[];
        table: PackedTable;
    };
    details: { table: PackedTable; phases: PackedTable; ages: PackedTable };
    /** Of the events, from the longest down, that have their text. */
    quotedShare: number;
    lines: { file: number; lowest: number; highest: number; data: string }[];
}

/** What many events have in common. `name` and `cause` are indexes into the log's names. */
export interface Shape {
    type: "pause" | "concurrent" | "safepoint" | "stall";
    kind: string;
    name: number;
    cause: number;
    failure: string | null;
    isSum: boolean;
}

/** Null in the report, and NaN in the page's own figures, where the log does not give one. */
export type Figure = number | null;

export interface Times {
    count: number;
    total_ms: number;
    max_ms: number;
    mean_ms: Figure;
}

export interface Spread extends Times {
    p50_ms: Figure;
    p90_ms: Figure;
    p95_ms: Figure;
    p99_ms: Figure;
    p999_ms: Figure;
}

export type Named<T> = T & { name: string | null };

export interface Amounts {
    total_kb: Figure;
    mean_kb: Figure;
    max_kb: Figure;
    kb_per_s?: Figure;
}

export interface WorstWindow {
    percent: number;
    seconds: number;
    run: number;
    start_s: number;
}

/** The part of the report that the page works out anew for each range. */
export interface Figures {
    seconds: Figure;
    pauses: Spread & {
        are_logged?: boolean;
        full: number;
        by_kind: Named<Spread>[];
        by_cause: Named<Spread>[];
    };
    phases: Named<Times>[];
    concurrent_phases: Named<Times>[];
    throughput: { percent: Figure; worst_window: WorstWindow | null };
    heap: { peak_kb: Figure; capacity_kb: Figure };
    allocation: Amounts;
    promotion: Amounts;
    old_freed: Amounts;
    survivors: { ages: { age: number; mean_kb: number; max_kb: number }[] };
    safepoints: Times;
    stalls: Times;
}

export interface Place {
    file: string;
    line: number;
    time_s?: Figure;
}

export interface Finding {
    id: string;
    title: string;
    summary: string;
    cause: string | null;
    run: number;
    runs?: number[];
    began: Place;
    ended: Place;
    evidence: (Place & { text: string })[];
    next_step: string | null;
}

export interface LiveData {
    run: number;
    samples: number;
    last_kb: Figure;
    shape: string;
    summary: string | null;
    line: { start_s: Figure; start_kb: number; end_s: Figure; end_kb: number } | null;
}

/** What is said of the whole log, and again of each run. */
export interface Diagnosis {
    findings: Finding[];
    advice: { flags: string[]; summary: string | null };
    live_data: LiveData;
}

export interface RunReport extends Diagnosis {
    run: number;
    flags: string[];
}

export interface Losses {
    count: number;
    list: (Place & { reason: string })[];
}

export interface Report extends Figures, Diagnosis {
    notes: string[];
    runs: { count: number; list: RunReport[] };
    input: { files: string[]; lines: number; unknown_lines: number };
    unreadable: Losses;
    missing: Losses;
    skipped: Losses;
}
