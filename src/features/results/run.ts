import type { Report } from "../../archive/report.ts";
import { openResult, type StoredResult } from "../../archive/results.ts";
import { queryOf, refuseUnused, required } from "../../core/arguments.ts";
import { clip } from "../../core/text.ts";
import { ToolError } from "../../core/tool-error.ts";
import type { Call } from "../../toolbox/call.ts";
import { bytesShown } from "../../toolbox/output-limit.ts";
import { matchesView } from "./matches.ts";
import { type Range, rangeOf } from "./paging.ts";
import { recallView } from "./recall-view.ts";
import type { Arguments } from "./schema.ts";
import { overview, rawView, sourceView, type View } from "./views.ts";

/** The rest of a host's cap is for notes, and for the call that gets the next page. */
const SHARE_FOR_PAGE = 0.9;

export async function results(call: Call, args: Arguments): Promise<Report> {
  if (args.action === "recall") {
    const example: Arguments = { action: "recall", query: "node lts" };
    refuseUnused(args, ["responseId", "view", "sourceId", "cursor", "limit"], "by recall", example);
    return recallView(call, args);
  }
  const responseId = required("responseId", args.responseId, "the id at the end of a gemini_* result").trim();
  const example: Arguments = { action: "get", responseId };
  refuseUnused(args, ["k", "minScore", "since", "tool"], "by get", example);
  if (args.view && args.view !== "source") refuseUnused(args, ["query", "sourceId"], `by view "${args.view}"`, example);
  const result = openResult(call, responseId);
  if (!result) {
    const message = `No stored result of this project has the id "${clip(responseId, 80)}". Look for it with {"action":"recall"}.`;
    throw new ToolError("RESULT_NOT_FOUND", "storage", message);
  }
  const view = args.query ? "matches" : (args.view ?? (args.sourceId ? "source" : "overview"));
  const { text, data } = await pageWithin(call, rangeOf(args, view), (range) => show(result, view, range, args));
  const which = view === "matches" ? { query: args.query } : { view };
  const { sourceId, limit } = args;
  const next = { action: "get", responseId, ...which, sourceId, limit, cursor: data.nextCursor };
  const more = data.nextCursor ? `\n\nNext page: ${JSON.stringify(next)}` : "";
  return { text: text + more, data: { view, ...data }, gaps: [], stored: result.stored };
}

/** A page is made smaller until the host would show it whole, so that its cursor skips nothing. */
async function pageWithin(call: Call, range: Range, pageOf: (range: Range) => View | Promise<View>): Promise<View> {
  const page = await pageOf(range);
  const fit = (SHARE_FOR_PAGE * (call.maxResultBytes ?? Infinity)) / bytesShown(page.text);
  if (fit >= 1 || range.size === 1) return page;
  return pageWithin(call, { ...range, size: Math.max(1, Math.floor(range.size * fit)) }, pageOf);
}

function show(
  result: StoredResult,
  view: Parameters<typeof rangeOf>[1],
  range: Range,
  args: Arguments,
): View | Promise<View> {
  switch (view) {
    case "overview":
      return overview(result, range);
    case "source":
      return sourceView(result, required("sourceId", args.sourceId, "s1").trim(), range);
    case "matches":
      return matchesView(result, queryOf(args.query), args.sourceId?.trim(), range);
    case "raw":
      return rawView(result, range);
  }
}
