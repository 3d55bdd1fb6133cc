// Searching and sorting for columns of a million numbers.

/**
 * The first index in [from, to) at which `holds` is true, or `to`. It must stay true from there on.
 * @param {number} from
 * @param {number} to
 * @param {(index: number) => boolean} holds
 */
export function firstWhere(from, to, holds) {
    while (from < to) {
        const middle = (from + to) >>> 1;
        if (holds(middle)) to = middle;
        else from = middle + 1;
    }
    return from;
}

/**
 * The indexes [first, end) of the sorted values that lie from `low` to `high`.
 * @param {Float64Array} sorted
 * @param {number} low
 * @param {number} high
 */
export const between = (sorted, low, high) => [
    firstWhere(0, sorted.length, (i) => sorted[i] >= low),
    firstWhere(0, sorted.length, (i) => sorted[i] > high),
];

/**
 * @param {number} count
 * @param {(index: number) => boolean} holds
 */
export function indexesWhere(count, holds) {
    const indexes = new Int32Array(count);
    let found = 0;
    for (let i = 0; i < count; i++) if (holds(i)) indexes[found++] = i;
    return indexes.subarray(0, found);
}

/** The same for the cells that are filled, but several times as fast.
 * @param {Float64Array} column */
export function rowsWith(column) {
    const rows = new Int32Array(column.length);
    let found = 0;
    for (let row = 0; row < column.length; row++)
        if (!Number.isNaN(column[row])) rows[found++] = row;
    return rows.subarray(0, found);
}

/**
 * @param {Float64Array} values
 * @param {Int32Array} indexes
 */
export function gather(values, indexes) {
    const picked = new Float64Array(indexes.length);
    for (let i = 0; i < picked.length; i++) picked[i] = values[indexes[i]];
    return picked;
}

/**
 * The indexes of the keys from the lowest up, with equal ones in their order. It is a radix sort,
 * since the built-in sort takes a second to compare a million.
 * @param {Float64Array} keys Whole numbers, from zero up.
 */
export function sortedOrder(keys) {
    const RADIX = 1 << 16;
    let order = rowsWith(keys);
    let [highest, isSorted] = [0, true];
    for (let i = 0; i < keys.length; i++) {
        if (keys[i] < highest) isSorted = false;
        else highest = keys[i];
    }
    if (isSorted) return order;

    const digits = new Uint16Array(keys.length);
    for (let weight = 1; weight <= highest; weight *= RADIX) {
        const starts = new Int32Array(RADIX + 1);
        for (let i = 0; i < keys.length; i++) {
            digits[i] = keys[i] / weight;
            starts[digits[i] + 1]++;
        }
        for (let digit = 1; digit < RADIX; digit++) starts[digit] += starts[digit - 1];
        const next = new Int32Array(keys.length);
        for (let i = 0; i < keys.length; i++) next[starts[digits[order[i]]]++] = order[i];
        order = next;
    }
    return order;
}
