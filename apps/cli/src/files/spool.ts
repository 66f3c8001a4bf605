import { type FileHandle, mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A spool that is never read stays open until the exit. If the garbage collector closed it, Node would complain. */
const opened: FileHandle[] = [];

/** Lines of text that wait in a temporary file, and not in memory, until the whole input has been checked. */
export class Spool {
  private constructor(private readonly file: FileHandle) {}

  static async open(): Promise<Spool> {
    const folder = await mkdtemp(join(tmpdir(), "points-"));
    const file = await open(join(folder, "spool"), "w+");
    // Unlinked while open, so that nothing is left however the command ends.
    await rm(folder, { recursive: true });
    opened.push(file);
    return new Spool(file);
  }

  async add(lines: string[]): Promise<void> {
    if (lines.length > 0) await this.file.appendFile(`${lines.join("\n")}\n`);
  }

  /** Once only: it closes the file. */
  async *lines(): AsyncGenerator<string> {
    // Newer versions of readline also end a line at U+2028, which JSON leaves as it is.
    let rest = "";
    for await (const text of this.file.createReadStream({ start: 0, encoding: "utf8" })) {
      const lines = (rest + text).split("\n");
      rest = lines.pop() as string;
      yield* lines;
    }
  }
}
