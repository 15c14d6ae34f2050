import { clearCache, countIndexed, countResults } from "../../../archive/maintenance.ts";
import { plural } from "../../../core/text.ts";
import { TOOL_NAMES } from "../../../features/tools.ts";
import type { Host } from "../host.ts";

const USAGE = "Use cache status, cache clear, or cache clear --tool gemini_search.";

/** `/gemini-config cache …` */
export async function runCacheCommand(host: Host, args: string): Promise<string> {
  if (args === "status") return cacheStatus(host);
  const clear = /^clear(?:\s+--tool[\s=]+(\S+))?$/.exec(args);
  if (!clear) throw new Error(USAGE);
  const [, tool] = clear;
  if (tool && !TOOL_NAMES.includes(tool)) {
    throw new Error(`There is no tool "${tool}". The tools are ${TOOL_NAMES.join(", ")}.`);
  }
  const cleared = await clearCache(host.runtime.store, tool);
  return `Cleared ${plural(cleared, "cached result")}. gemini_results can still open them.`;
}

function cacheStatus({ runtime: { store, settings } }: Host): string {
  const { cacheEnabled, retentionDays, resultStorage } = settings.current;
  const kept = resultStorage === "memory" ? "in memory only" : `for ${plural(retentionDays, "day")}, in ${store.path}`;
  const counts = countResults(store).map(({ tool, cached, stored }) => `${tool}: ${cached} cached, ${stored} stored`);
  return [
    `The cache is ${cacheEnabled ? "on" : "off"}. Results are kept ${kept}.`,
    ...(counts.length > 0 ? counts : ["It is empty."]),
  ].join("\n");
}

/** `/gemini-config recall status` */
export async function recallStatus({ runtime: { store, settings } }: Host): Promise<string> {
  const limitation = settings.current.resultStorage === "disk" && store.limitation();
  if (limitation) return limitation;
  const indexed = plural(countIndexed(store), "result");
  return `Recall is ${settings.current.recallEnabled ? "on" : "off"}, with ${indexed} indexed.`;
}
