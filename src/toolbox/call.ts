import type { Selection } from "../archive/report.ts";
import type { RequestPart } from "../core/media.ts";
import type { Settings } from "../core/settings.ts";
import type { Answer, RouteAccount, RouteStatus, ThinkingLevel, ToolRequest } from "../core/tool-request.ts";
import type { Questions } from "../core/ui.ts";
import type { Network } from "../web/network.ts";
import type { Change } from "../workspace/changes/change.ts";
import type { FileContext } from "../workspace/files/context.ts";

/** The result that a call follows up. */
export interface FollowUp {
  responseId: string;
  /** `Call.run` puts it before every request's own. */
  content: RequestPart[];
  /** The keys of the files in `content`. */
  files: ReadonlySet<string>;
  /** The files among which Gemini looked for that result, if it did. */
  explored?: Selection;
  /** The latest files that the conversation was about, as they are now. */
  subject?: { selection: Selection; change?: Change };
}

/** What a tool is given for one call, besides its arguments. It never changes: all that a tool finds is in its `Report`. */
export interface Call extends Readonly<FileContext> {
  /** As they were when the call began, with the model that it names. */
  readonly settings: Settings;
  readonly network: Network;
  readonly sessionId: string;
  /** The caller is not a model, and cannot page through a long answer. */
  readonly wantsWholeAnswer?: boolean;
  /** The most that the host shows of a result. `bytesShown` measures it. */
  readonly maxResultBytes?: number;
  /** `run` applies it to every request. */
  readonly thinking?: ThinkingLevel;
  readonly followUp?: FollowUp;
  /** Asks the user a yes-or-no question. Absent when there is nobody to ask. */
  readonly confirm?: Questions["confirm"];
  /** Screens a request and sends it to Gemini, on the first route that answers. */
  run(request: ToolRequest): Promise<Answer>;
  /** The routes in the order that they would be tried. */
  routeStatus(): Promise<RouteStatus[]>;
  /** The accounts of the `api` route, for work that outlasts one request. */
  apiAccounts(): Promise<RouteAccount[]>;
}
