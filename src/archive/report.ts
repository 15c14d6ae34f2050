// What a tool gives back, which is also what is stored.
import type { LongText } from "../core/long-text.ts";
import type { RequestPart } from "../core/media.ts";
import type { RouteName } from "../core/settings.ts";
import type { Gap, Note } from "../core/warning.ts";
import type { Comparison } from "../workspace/changes/comparison.ts";
import type { WrittenRange } from "../workspace/files/input.ts";

/** The files that a call asks for, in its own words. */
export interface Selection {
  paths: string[];
  git?: string;
  /** The commits that `git` named when it was first read. */
  compared?: Comparison;
  cwd?: string;
  range?: WrittenRange;
  hasLineNumbers?: boolean;
}

/** A prompt as it is stored for a follow-up. Files are kept by name, with a digest that shows whether they changed. */
export interface Sent {
  files?: { selection: Selection; digest: string };
  /** The files among which Gemini could look. */
  explored?: Selection;
  parts: RequestPart[];
}

/** What a tool found. */
export interface Report<Data extends object = object> {
  /** Markdown, for the model and the card. */
  text: string;
  /** `text` is data or someone's exact words, which Markdown would alter. Text without an `origin` always is. */
  isPlainText?: boolean;
  /** Sources and notes on them. They follow the text even when that has to be cut short. */
  references?: string;
  /** `text` is for saving as it is, so a shell prints `references` apart from it. */
  isDocument?: boolean;
  data: Data;
  /** What is missing. With none the result is whole. With any it needs attention, and is never reused. */
  gaps: Gap[];
  notes?: Note[];
  /** The whole text of sources, by id. It is stored for paging and never returned at once. */
  pages?: Record<string, LongText>;
  /** Pictures in base64, by file name. Each is saved as a file beside the result. */
  attachments?: Record<string, string>;
  /** These three are stored for a follow-up, and never returned. `followsUp` is a `responseId`. */
  sent?: Sent;
  followsUp?: string;
  privateAddresses?: string[];
  /** The text holds secrets that its stored copy masks, so it is returned whole. */
  cannotBePaged?: boolean;
  /** Absent when Gemini was not involved. */
  origin?: { route: RouteName; model: string };
  /** There is no `path` while the result is only in memory. `createdAt` is an ISO date. */
  stored?: { responseId: string; path?: string; createdAt: string };
  reused?: { source: "cache" | "recall"; ageMs: number; similarity?: number };
}
