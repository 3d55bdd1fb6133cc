// Reads what html_table.c packs.

/** @import {PackedTable} from "./data" */

/** @param {string} base64 */
export async function inflate(base64) {
    if (base64 === "") return new Uint8Array();
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const source = new ReadableStream({ start: (sink) => (sink.enqueue(bytes), sink.close()) });
    const stream = source.pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Reads a column into the cells that are filled, and makes the others NaN.
 * @param {Float64Array} cells
 * @param {Uint8Array} bytes The first byte of each number, and then all their other bytes.
 * @param {{count: number, steps?: boolean}} column
 * @param {Int32Array} filled For each row, a bit for each column.
 * @param {number} bit Zero to fill every cell.
 */
function readColumn(cells, bytes, { count, steps }, filled, bit) {
    if (count === 0) return cells.fill(NaN);
    for (let row = 0, first = 0, other = count, base = 0; row < cells.length; row++) {
        if (bit !== 0 && (filled[row] & bit) === 0) {
            cells[row] = NaN;
            continue;
        }
        let byte = bytes[first++];
        const isNegative = byte & 1;
        let magnitude = ((byte & 0x7f) >> 1) + isNegative;
        for (let weight = 64; byte & 0x80; weight *= 128) {
            byte = bytes[other++];
            magnitude += (byte & 0x7f) * weight;
        }
        cells[row] = base + magnitude * (1 - 2 * isNegative);
        if (steps) base = cells[row];
    }
    return cells;
}

/** @typedef {Record<string, Float64Array>} Table Columns by name, with NaN for an empty cell. */

/**
 * A column is decoded when it is first used. Those that are empty share their cells.
 * @param {PackedTable} packed
 * @returns {Promise<Table>}
 */
export async function unpackTable(packed) {
    const parts = [packed.filled, ...packed.columns];
    const [filledBytes, ...bytes] = await Promise.all(parts.map(({ data }) => inflate(data)));
    const bits = new Float64Array(packed.filled.count);
    const filled = new Int32Array(
        readColumn(bits, filledBytes, packed.filled, new Int32Array(), 0),
    );

    /** @type {Table} */
    const table = {};
    /** @type {Float64Array | undefined} */
    let empty;
    packed.columns.forEach((column, index) => {
        const bit = column.count === filled.length ? 0 : 1 << index;
        const read = () =>
            readColumn(new Float64Array(filled.length), bytes[index], column, filled, bit);
        function get() {
            const value = column.count > 0 ? read() : (empty ??= read());
            Object.defineProperty(table, column.name, { value });
            return value;
        }
        Object.defineProperty(table, column.name, { get, configurable: true });
    });
    return table;
}
