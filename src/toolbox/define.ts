import type { Static, TObject } from "typebox";
import type { Report } from "../archive/report.ts";
import type { FailureKind } from "../core/failure.ts";
import { once } from "../core/lazy.ts";
import type { Settings } from "../core/settings.ts";
import type { Call } from "./call.ts";

/** Other extensions' tools that do the same job as one of ours. */
export interface ReplacedTools {
  names: string[];
  /** Matches the `type` of a model provider's built-in tool. */
  providerType: RegExp;
}

/** What hosts and the toolbox read about a tool. */
interface ToolTraits {
  name: string;
  /** Sent to the model with every request, so keep it short. */
  description: string;
  parameters: TObject;
  /** What scripts receive. Models are not sent this. */
  outputSchema: TObject;
  /** Valid arguments, quoted in the error for invalid ones. */
  example: object;
  /** As MCP defines them. */
  annotations: { readOnlyHint: boolean; openWorldHint: boolean };
  /** Replaces `example` where the right one depends on the arguments, which may be invalid. */
  exampleFor?(args: Record<string, unknown>): object | undefined;
  /** Other names that models give a parameter, each with the right one. */
  aliases?: Record<string, string>;
  /** The arguments that the card's title shows after the tool's name, in order. */
  titleArguments: readonly string[];
  /** It returns stored results a page at a time, so its text is never cut and has no footer. */
  pagesItself?: boolean;
  /** The footer gives the result's date and age, but not its route, model and id. */
  hasBriefFooter?: boolean;
  /** Codes to open an error's text with, in place of the common ones. `details.error.code` stays the common one. */
  errorCodes?: { byKind: Partial<Record<FailureKind, string>>; otherwise: string };
  /** Where the host has a search for tools, the model finds it there, and is not sent it with every request. */
  isRarelyNeeded?: boolean;
  /** Whether the settings keep the tool from the model. */
  isHidden?(settings: Settings): boolean;
  /** Makes the tool inactive by default. While `isOn` holds, it is offered and the tools that it replaces are hidden. */
  optIn?: { isOn(settings: Settings): boolean; replaces: ReplacedTools };
}

interface ToolDefinition<Parameters extends TObject> extends ToolTraits {
  parameters: Parameters;
  example: Static<Parameters>;
  titleArguments: readonly (keyof Parameters["properties"] & string)[];
  /** Imports the function that does the work. Hosts load every definition at start-up, so the rest waits for a call. */
  load(): Promise<(call: Call, args: Static<Parameters>) => Promise<Report>>;
}

export interface Tool extends ToolTraits {
  /** `args` must already fit `parameters`. A run uses each of them, or refuses before it sends anything. */
  run(call: Call, args: object): Promise<Report>;
}

export function defineTool<Parameters extends TObject>(definition: ToolDefinition<Parameters>): Tool {
  const { load: importRun, ...traits } = definition;
  const loadRun = once(importRun);
  return { ...traits, run: async (call, args) => (await loadRun())(call, args as Static<Parameters>) };
}

/** What a model is told about a tool, with every request. */
export const declarationOf = ({ name, description, parameters }: Tool) => ({ name, description, parameters });
