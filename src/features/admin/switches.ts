import { clearCache, countIndexed, countResults } from "../../archive/maintenance.ts";
import { plural } from "../../core/text.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { flag } from "../../settings/value-types.ts";
import { TOOL_NAMES } from "../tools.ts";
import type { Admin } from "./admin.ts";
import { assign, shownValue } from "./assign.ts";
import { UsageError } from "./words.ts";

const SWITCHES = {
  cache: { setting: "cacheEnabled", status: cacheStatus },
  recall: { setting: "recallEnabled", status: recallStatus },
  search: { setting: "searchEnabled", status: searchStatus },
} as const;

export async function runSwitch(admin: Admin, feature: keyof typeof SWITCHES, words: string[]): Promise<string> {
  const { setting, status } = SWITCHES[feature];
  const line = words.join(" ").toLowerCase() || "status";
  if (line === "status") return status(admin.runtime);
  const isOn = flag.parse(line.replace(/^enable$/, "on").replace(/^disable$/, "off"));
  if (isOn !== undefined) return assign(admin, setting, String(isOn));
  const clear = feature === "cache" && /^clear(?:\s+--tool[\s=]+(\S+))?$/.exec(line);
  if (!clear) throw new UsageError();
  return runClear(admin.runtime, clear[1]);
}

async function runClear({ store }: Runtime, tool?: string): Promise<string> {
  if (tool && !TOOL_NAMES.includes(tool)) {
    throw new UsageError(`There is no tool "${tool}". The tools are ${TOOL_NAMES.join(", ")}.`);
  }
  const cleared = await clearCache(store, tool);
  return `Cleared ${plural(cleared, "cached result")}. gemini_results can still open them.`;
}

function cacheStatus({ store, settings }: Runtime): string {
  const { cacheEnabled, retentionDays, resultStorage } = settings.current;
  const kept = resultStorage === "memory" ? "in memory only" : `for ${plural(retentionDays, "day")}, in ${store.path}`;
  const counts = countResults(store).map(({ tool, cached, stored }) => `${tool}: ${cached} cached, ${stored} stored`);
  return [
    `The cache is ${cacheEnabled ? "on" : "off"}. Results are kept ${kept}.`,
    ...(counts.length > 0 ? counts : ["It is empty."]),
  ].join("\n");
}

function recallStatus({ store, settings }: Runtime): string {
  const limitation = settings.current.resultStorage === "disk" && store.limitation();
  if (limitation) return limitation;
  const indexed = plural(countIndexed(store), "result");
  return `Recall is ${settings.current.recallEnabled ? "on" : "off"}, with ${indexed} indexed.`;
}

function searchStatus({ settings }: Runtime): string {
  return `Search is ${shownValue("searchEnabled", settings.current)}.`;
}
