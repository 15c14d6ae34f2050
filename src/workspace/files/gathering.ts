// Gathers the files of a folder or a change. One that may not be sent is left out and named, and fails nothing.
import { closeSync, lstatSync, openSync, readFileSync, readSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { setImmediate } from "node:timers/promises";
import { MAX_INPUT_BYTES, tooLarge } from "../../core/window.ts";
import type { Call } from "../../toolbox/call.ts";
import { denialTest, deniedPathsIn } from "../policy/denied-paths.ts";
import { decodeText, type InputFile, type LeftOut, type Reason, textFile } from "./file.ts";
import { isSecretStore, secretIn } from "./secrets.ts";

const HEAD_BYTES = 8192;
/** Small files are read synchronously, which is several times quicker, in slices that leave the host responsive. */
const SLICE_MS = 10;

export interface Found {
  /** As results name it. */
  path: string;
  absolute: string;
  /** Where it is, unless a symbolic link leads elsewhere. */
  real: string;
  /** Its name before a change renamed it, which may be what marks it as a secret. */
  formerPath?: string;
}

export class Gathering {
  readonly files: InputFile[] = [];
  readonly leftOut: LeftOut[] = [];
  readonly #call: Call;
  readonly #isDenied: (path: string) => boolean;
  /** Every text's size, including those that were not read because the window was already full. */
  readonly #sizes: { path: string; sizeBytes: number }[] = [];
  readonly #realFolders = new Map<string, string>();
  #bytes = 0;
  #sliceEnd = 0;

  constructor(call: Call) {
    this.#call = call;
    this.#isDenied = denialTest(deniedPathsIn(call.runtime, call.cwd));
  }

  /** Why a file may not be sent, as far as its name tells. */
  reasonByName({ path, absolute, real }: Found): Reason | undefined {
    if (this.#isDenied(absolute) || (real !== absolute && this.#isDenied(real))) return "under deniedPaths";
    return isSecretStore(path) ? "secrets" : undefined;
  }

  leaveOut(path: string, reason: Reason): void {
    this.leftOut.push({ path, reason });
  }

  add(file: InputFile): void {
    if (file.text?.trim() === "") this.leaveOut(file.path, "empty");
    else this.files.push(file);
    if (file.text) this.count(file.path, Buffer.byteLength(file.text));
  }

  /** Counts text against the model's window. */
  count(path: string, sizeBytes: number): void {
    this.#sizes.push({ path, sizeBytes });
    this.#bytes += sizeBytes;
  }

  /** Adds a file if it is text and no secret, or else gives the reason. */
  addBytes({ path, formerPath }: Found, bytes: Uint8Array): Reason | undefined {
    const decoded = decodeText(bytes);
    if ("reason" in decoded) return decoded.reason;
    if (secretIn(path, decoded.text) || (formerPath && secretIn(formerPath, decoded.text))) return "secrets";
    this.add(textFile(path, decoded.text, bytes.length));
    return undefined;
  }

  /** Like `addBytes`. A file that git lists but that has been deleted is no fault. */
  addFromDisk(found: Found): Reason | undefined {
    const { path, absolute, real } = found;
    try {
      const stats = lstatSync(absolute, { throwIfNoEntry: false });
      if (!stats) return undefined;
      if (stats.isSymbolicLink() || this.#realFolder(dirname(absolute)) !== dirname(real)) return "links";
      if (!stats.isFile()) return "unreadable";
      if (this.#bytes + stats.size <= MAX_INPUT_BYTES) return this.addBytes(found, readFileSync(real));
      const head = decodeText(readHead(real), true);
      if ("reason" in head) return head.reason;
      this.count(path, stats.size);
      return undefined;
    } catch {
      return "unreadable";
    }
  }

  /** To await between files. It ends a cancelled call. */
  async yieldIfDue(): Promise<void> {
    if (performance.now() < this.#sliceEnd) return;
    await setImmediate();
    this.#call.signal?.throwIfAborted();
    this.#sliceEnd = performance.now() + SLICE_MS;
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

function readHead(path: string): Buffer {
  const head = Buffer.alloc(HEAD_BYTES);
  const descriptor = openSync(path, "r");
  try {
    return head.subarray(0, readSync(descriptor, head));
  } finally {
    closeSync(descriptor);
  }
}
