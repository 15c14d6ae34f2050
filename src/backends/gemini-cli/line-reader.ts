import { closeSync, fstatSync, openSync, readSync } from "node:fs";

/** Reads a file that another process keeps appending to. */
export class LineReader {
  #bytesRead = 0;

  /** The lines added since the last call. A last line that is half written waits for the next. */
  newLines(path: string): string[] {
    const file = openSync(path, "r");
    try {
      const added = Buffer.alloc(fstatSync(file).size - this.#bytesRead);
      readSync(file, added, { position: this.#bytesRead });
      const length = added.lastIndexOf("\n") + 1;
      this.#bytesRead += length;
      return added.toString("utf8", 0, length).split("\n");
    } finally {
      closeSync(file);
    }
  }
}
