import { isBlank, type Lines } from "./text.js";

/** Leaves out the last `count` lines. Blank ones at the very end do not count. */
export async function* withoutFooter(pieces: AsyncIterable<Lines>, count: number): AsyncGenerator<Lines> {
  let held: string[] = [];
  let first = 1;
  for await (const { texts } of pieces) {
    held = held.concat(texts);
    const certain = held.splice(0, Math.max(0, held.findLastIndex((text) => !isBlank(text)) + 1 - count));
    yield { first, texts: certain };
    first += certain.length;
  }
}
