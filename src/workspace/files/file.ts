import type { RequestPart } from "../../core/media.ts";
import { ToolError } from "../../core/tool-error.ts";
import type { Decoded } from "../../runtime/decode.ts";

/** A file that has been read, and may be sent to Google. It has either `text` or `content`. */
export interface InputFile {
  /** As the caller would write it. */
  path: string;
  mimeType: string;
  sizeBytes: number;
  text?: string;
  content?: RequestPart[];
  /** What to ask of Gemini because of this file, such as to cite timestamps. */
  instruction?: string;
  /** What the caller should know about how it is sent. Many files may share it, so it does not name this one. */
  note?: string;
}

/** Why a file in a folder or a change is not sent. Each is worded to stand before a list of names. */
export type Reason =
  | "ignored by git"
  | "ignored for Gemini"
  | "under deniedPaths"
  | "secrets"
  | "binary"
  | "empty"
  | "too large"
  | "lock files"
  | "links"
  | "submodules"
  | "unreadable"
  | "unresolved conflicts"
  | "outside the working folder"
  | "by an ignore file that the change edits"
  | "moved from an excluded path"
  | "not in the change";

export interface LeftOut {
  path: string;
  reason: Reason;
}

const WITHHELD: Partial<Record<Reason, string>> = {
  "under deniedPaths": "is kept from Gemini by the deniedPaths setting.",
  "ignored for Gemini": "is kept from Gemini by an ignore file, such as .geminiignore or .aiexclude.",
  secrets: "looks like a secret, so it is not sent. If it is not one, copy it under another name.",
};

/** For a file that was named, and that the screen withholds. */
export const withheldRefusal = (path: string, reason: Reason): ToolError =>
  fileRefusal(path, WITHHELD[reason] ?? `is not sent (${reason}).`);

export const fileRefusal = (path: string, reason: string): ToolError =>
  new ToolError("GEMINI_ANALYZE_FILE_REFUSED", "input_validation", `${path} ${reason}`);

export const textFile = (path: string, { text, note }: Decoded, sizeBytes: number): InputFile => ({
  path,
  mimeType: "text/plain",
  sizeBytes,
  text,
  note,
});
