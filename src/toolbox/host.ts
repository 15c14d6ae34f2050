// All that a host, such as Pi, supplies to run the tools.

import type { AnswerListener } from "../core/tool-request.ts";
import type { Questions } from "../core/ui.ts";
import type { Router } from "../routing/router.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Network } from "../web/network.ts";

/** What stays the same from call to call. */
export interface ToolHost {
  runtime: Runtime;
  /** Called whenever a route is needed, and should give the same router each time. The host closes it. */
  router(): Promise<Pick<Router, "run" | "status">>;
  /** The default is this machine's. */
  network?: Network;
  /** Tells the user of a problem that does not fail the call. */
  warn(text: string): void;
}

/** Where one call comes from. */
export interface Caller extends Questions {
  /** The project folder. A file outside it is read only if the user agrees. */
  cwd: string;
  /** More folders that count as the project. Relative paths start from `cwd`. */
  otherRoots?: string[];
  sessionId: string;
  signal?: AbortSignal;
  /** For a caller that is not a model, and cannot page through a long answer. */
  wantsWholeAnswer?: boolean;
  /** The user has let this one call send the project's files. */
  mayReadFiles?: boolean;
  /** The host cuts or hides a result whose text, as a JSON string, is larger than this. */
  maxResultBytes?: number;
  onProgress?(line: string): void;
  /** For a call that makes one request. It is told of a plain answer as that is written, masked and printable. */
  listener?: AnswerListener;
}
