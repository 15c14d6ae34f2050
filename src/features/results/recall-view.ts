import { MIN_COVERAGE, recall } from "../../archive/recall.ts";
import type { Report } from "../../archive/report.ts";
import { visibilityFrom } from "../../archive/rows.ts";
import { ArgumentError, countUpTo20, queryOf } from "../../core/arguments.ts";
import { clip } from "../../core/text.ts";
import { localDate } from "../../core/time.ts";
import { ToolError } from "../../core/tool-error.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { Call } from "../../toolbox/call.ts";
import type { Arguments } from "./schema.ts";

const STORING_TOOLS = ["search", "cli_search", "research", "deep_research", "read", "ask", "analyze"].map(
  (name) => `gemini_${name}`,
);

/** Throws where recall cannot work, since finding nothing would say that nothing is stored. */
export function requireRecall({ settings, store }: Runtime): void {
  const { recallEnabled, resultStorage } = settings.current;
  if (!recallEnabled) {
    const fix = { lead: "Unset PI_GEMINI_ACP_RECALL and run", setting: "recallEnabled", value: "on" };
    throw new ToolError("GEMINI_RECALL_DISABLED", "permission", "Recall is off.", fix);
  }
  const reason = resultStorage === "disk" && store.limitation();
  if (reason) throw new ToolError("GEMINI_RECALL_DISABLED", "permission", reason);
}

export function recallView({ runtime, cwd }: Call, args: Arguments): Report {
  requireRecall(runtime);
  const query = queryOf(args.query);
  const { minScore = MIN_COVERAGE, tool: tools } = args;
  const k = countUpTo20("k", args.k) ?? 5;
  if (minScore < 0 || minScore > 1) throw new ArgumentError("minScore", "must be from 0 to 1", { minScore: 0.55 });
  const since = args.since ? Date.parse(args.since) : 0;
  // Date.parse would guess at 01/02/2026.
  if (Number.isNaN(since) || (args.since && !/^\s*\d{4}/.test(args.since))) {
    throw new ArgumentError("since", "must be a date, year first", { since: "2026-01-31" });
  }
  const unknown = tools?.find((tool) => !STORING_TOOLS.includes(tool));
  if (unknown !== undefined)
    throw new ArgumentError("tool", `names no tool "${unknown}" that stores results`, { tool: ["gemini_search"] });

  const visible = visibilityFrom(runtime, cwd);
  const hits = recall(runtime.store, query, { project: visible.project, since: Math.max(since, visible.since), tools })
    .filter(({ coverage }) => coverage >= minScore)
    .slice(0, k)
    .map(({ responseId, tool, subject, savedAt, coverage }) => ({
      responseId,
      tool,
      subject,
      createdAt: new Date(savedAt).toISOString(),
      similarity: Number(coverage.toFixed(2)),
    }));
  const list = hits.map(
    ({ responseId, tool, subject, createdAt, similarity }, index) =>
      `${index + 1}. ${clip(subject, 200)}\n   ${tool}, ${localDate(Date.parse(createdAt))}, score ${similarity}, responseId ${responseId}`,
  );
  return {
    text: list.join("\n") || "No stored result matches. Try fewer words or a lower minScore.",
    data: { query, hits },
    gaps: [],
  };
}
