// Gathers the files of a folder. One that may not be sent is left out and named, and fails nothing.

import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { MAX_INPUT_BYTES, tooLarge } from "../../core/window.ts";
import { decodeText } from "../../runtime/decode.ts";
import type { FileOrigin, Screen } from "../screen/screen.ts";
import { readHead } from "./disk.ts";
import { type InputFile, type LeftOut, type Reason, textFile } from "./file.ts";

export class Gathering {
  readonly files: InputFile[] = [];
  readonly leftOut: LeftOut[] = [];
  readonly #screen: Screen;
  /** Every text's size, including those that were not read because the window was already full. */
  readonly #sizes: { path: string; sizeBytes: number }[] = [];
  readonly #realFolders = new Map<string, string>();
  #bytes = 0;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  leaveOut(path: string, reason: Reason): void {
    this.leftOut.push({ path, reason });
  }

  /** Adds a file as the screen passes it, or else gives the reason. */
  async add(origin: FileOrigin, file: InputFile): Promise<Reason | undefined> {
    if (file.text === undefined) return void this.files.push(file);
    const passed = await this.#screen.pass({ file: origin, text: file.text });
    if ("withheld" in passed) return passed.withheld;
    if (passed.text.trim() === "") this.leaveOut(file.path, "empty");
    else this.files.push({ ...file, text: passed.text });
    if (passed.text) this.#count(file.path, Buffer.byteLength(passed.text));
    return undefined;
  }

  /** Counts text against the model's window. */
  #count(path: string, sizeBytes: number): void {
    this.#sizes.push({ path, sizeBytes });
    this.#bytes += sizeBytes;
  }

  /** Like `add`, for a file that should be text. */
  async #addBytes(found: FileOrigin, bytes: Uint8Array): Promise<Reason | undefined> {
    const decoded = await decodeText(bytes);
    return decoded ? this.add(found, textFile(found.path, decoded, bytes.length)) : "binary";
  }

  /** Like `add`. A file that git lists but that has been deleted is no fault. */
  async addFromDisk(found: FileOrigin): Promise<Reason | undefined> {
    // Small files are read synchronously, which is several times quicker.
    const { path, absolute, real } = found;
    try {
      const stats = lstatSync(absolute, { throwIfNoEntry: false });
      if (!stats) return undefined;
      if (stats.isSymbolicLink() || this.#realFolder(dirname(absolute)) !== dirname(real)) return "links";
      if (!stats.isFile()) return "unreadable";
      if (this.#bytes + stats.size <= MAX_INPUT_BYTES) return this.#addBytes(found, readFileSync(real));
      if (!(await decodeText(readHead(real)))) return "binary";
      this.#count(path, stats.size);
      return undefined;
    } catch {
      return "unreadable";
    }
  }

  /** `sentBytes` is the size as sent, with names and line numbers. It is short if a file was not read. */
  requireFit(sentBytes: number): void {
    const bytes = Math.max(sentBytes, this.#bytes);
    if (bytes > MAX_INPUT_BYTES) throw tooLarge(bytes, this.#sizes);
  }

  #realFolder(folder: string): string {
    const real = this.#realFolders.get(folder) ?? realpathSync.native(folder);
    this.#realFolders.set(folder, real);
    return real;
  }
}
