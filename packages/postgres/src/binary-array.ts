// pg spells an array out as text, escaping each element, and the server parses it back. For a batch that was
// a tenth of the work on both sides, so arrays travel in PostgreSQL's binary format.

export type ElementType = "text" | "bytea" | "bigint" | "timestamptz";

const TYPE_IDS: Record<ElementType, number> = { bytea: 17, bigint: 20, text: 25, timestamptz: 1184 };
const POSTGRES_EPOCH_MS = Date.UTC(2000, 0, 1);
const HEADER_BYTES = 20;
const NULL_LENGTH = -1;

/** Elements are strings, Buffers, safe integers or epoch milliseconds, by type; null and undefined are NULL. */
export function binaryArray(type: ElementType, elements: unknown[]): Buffer {
  // By index: over arrays of so many kinds, `for…of` allocates an object for each element.
  let room = HEADER_BYTES;
  for (let index = 0; index < elements.length; index++) room += 4 + roomFor(elements[index]);
  const buffer = Buffer.allocUnsafe(room);
  // One dimension, may hold nulls, the element type, the length, and the first index.
  let end = [1, 1, TYPE_IDS[type], elements.length, 1].reduce(
    (at, field) => buffer.writeInt32BE(field, at),
    0,
  );
  for (let index = 0; index < elements.length; index++) {
    const element = elements[index];
    const length =
      element === null || element === undefined ? NULL_LENGTH : write(buffer, end + 4, type, element);
    end = buffer.writeInt32BE(length, end) + Math.max(length, 0);
  }
  return buffer.subarray(0, end);
}

function roomFor(element: unknown): number {
  if (typeof element === "string") return element.length * 3;
  if (typeof element === "number") return 8;
  return element ? (element as Buffer).length : 0;
}

/** Returns the number of bytes written. */
function write(buffer: Buffer, at: number, type: ElementType, element: unknown): number {
  switch (type) {
    case "text":
      return buffer.write(element as string, at);
    case "bytea":
      return (element as Buffer).copy(buffer, at);
    case "bigint":
      return writeInt64(buffer, at, element as number, 1);
    case "timestamptz":
      return writeInt64(buffer, at, Math.round(element as number) - POSTGRES_EPOCH_MS, 1000);
  }
}

/** In halves, so that `value × factor` may pass 2^53 without a BigInt for each element. */
function writeInt64(buffer: Buffer, at: number, value: number, factor: number): number {
  if (!Number.isInteger(value)) throw new RangeError(`${value} is not a whole number`);
  const low = (value >>> 0) * factor;
  buffer.writeInt32BE(Math.floor(value / 2 ** 32) * factor + Math.floor(low / 2 ** 32), at);
  buffer.writeUInt32BE(low >>> 0, at + 4);
  return 8;
}
