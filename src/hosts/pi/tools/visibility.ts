import { isRecord } from "../../../core/json.ts";
import type { Settings } from "../../../core/settings.ts";
import { TOOL_NAMES, TOOLS } from "../../../features/tools.ts";
import type { ReplacedTools } from "../../../toolbox/define.ts";
import type { Host } from "../host.ts";
import type { ExtensionContext } from "../sdk.ts";

const SWITCHED = "gemini-tools-switched";
const OPT_IN_TOOLS = TOOLS.filter(({ optIn }) => optIn).map(({ name }) => name);

interface Switched {
  version: 1;
  tools: string[];
}

const isShownFor = (model: ExtensionContext["model"], { toolVisibility }: Settings): boolean =>
  toolVisibility === "all" || /gemini/i.test(`${model?.provider}/${model?.id}`);

/** The tools of other extensions that our opt-in tools now replace. */
function replacedTools(model: ExtensionContext["model"], settings: Settings): ReplacedTools[] {
  if (!isShownFor(model, settings)) return [];
  return TOOLS.flatMap(({ optIn, isHidden }) => (optIn?.isOn(settings) && !isHidden?.(settings) ? optIn.replaces : []));
}

/** An opt-in tool that the user named in `--tools` is offered even while its setting is off. */
function toolsToHide(model: ExtensionContext["model"], settings: Settings, namedByUser: string[]): readonly string[] {
  if (!isShownFor(model, settings)) return TOOL_NAMES;
  const ours = TOOLS.filter(
    ({ name, optIn, isHidden }) =>
      isHidden?.(settings) || (optIn && !optIn.isOn(settings) && !namedByUser.includes(name)),
  );
  return [...ours.map(({ name }) => name), ...replacedTools(model, settings).flatMap(({ names }) => names)];
}

/** The tools that we turned on or off on this branch. Pi saves the active tools, but not who changed them. */
const switchedOnBranch = ({ sessionManager }: ExtensionContext): string[] =>
  sessionManager
    .getBranch()
    .flatMap((entry) =>
      entry.type === "custom" && entry.customType === SWITCHED ? (entry.data as Switched).tools : [],
    );

/** Keeps the active tools in step with the settings and the model. Returns the function that does it. */
export function manageVisibility(
  { pi, runtime }: Pick<Host, "pi" | "runtime">,
  { offersOptInTools = false } = {},
): (ctx: ExtensionContext) => void {
  // The tools that we hid. Only these are turned back on, so a tool that the user turned off stays off.
  let hiddenByUs: string[] = [];
  let namedByUser: string[] = [];

  const refresh = ({ model }: ExtensionContext): void => {
    const hidden = toolsToHide(model, runtime.settings.current, offersOptInTools ? OPT_IN_TOOLS : namedByUser);
    const active = pi.getActiveTools();
    const wanted = [...new Set([...active, ...hiddenByUs])];
    hiddenByUs = wanted.filter((name) => hidden.includes(name));
    const switched = wanted.filter((name) => hidden.includes(name) === active.includes(name));
    if (switched.length === 0) return;
    pi.setActiveTools(wanted.filter((name) => !hidden.includes(name)));
    pi.appendEntry(SWITCHED, { version: 1, tools: switched } satisfies Switched);
  };
  const enterBranch = (ctx: ExtensionContext): void => {
    hiddenByUs = [...OPT_IN_TOOLS, ...hiddenByUs, ...switchedOnBranch(ctx)];
    refresh(ctx);
  };

  pi.on("session_start", (_event, ctx) => {
    const switched = switchedOnBranch(ctx);
    namedByUser = pi.getActiveTools().filter((name) => !switched.includes(name));
    enterBranch(ctx);
  });
  pi.on("session_tree", (_event, ctx) => enterBranch(ctx));
  pi.on("model_select", (_event, ctx) => refresh(ctx));
  pi.on("before_agent_start", (_event, ctx) => refresh(ctx));
  pi.on("before_provider_request", ({ payload }, { model }) => {
    const replaced = replacedTools(model, runtime.settings.current);
    return replaced.length > 0 ? withoutTools(payload, replaced) : undefined;
  });
  return refresh;
}

/** Other extensions add search tools straight to a request, Anthropic's own `web_search` among them. */
export function withoutTools(payload: unknown, replaced: ReplacedTools[]): unknown {
  if (!isRecord(payload) || !Array.isArray(payload.tools)) return payload;
  const isReplaced = (tool: { type?: string; name?: string; function?: { name?: string } }): boolean =>
    replaced.some(
      ({ names, providerType }) =>
        providerType.test(tool.type ?? "") || names.includes(tool.name ?? tool.function?.name ?? ""),
    );
  return { ...payload, tools: payload.tools.filter((tool) => !isReplaced(tool)) };
}
