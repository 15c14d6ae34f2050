import type { FileContext } from "./context.ts";
import type { InputFile } from "./file.ts";

export interface WrittenRange {
  start?: string;
  end?: string;
}

export interface Input {
  /** As the caller wrote it. */
  path: string;
  /** Absent for an address. A file has passed every check of access, and no check of size. */
  realPath?: string;
  /** The file's first bytes, which are none for an address. */
  head: Buffer;
  /** The part of a recording that is wanted. */
  range: WrittenRange;
}

export interface InputReader {
  takes(input: Input): boolean | Promise<boolean>;
  read(context: FileContext, input: Input): Promise<Omit<InputFile, "path">>;
}
