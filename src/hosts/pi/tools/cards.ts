import { SEARCH_PAGE, searchLink } from "../../../citations/suggestions.ts";
import { formatDollars } from "../../../core/prices.ts";
import { formatDuration, oneLine, printable } from "../../../core/text.ts";
import type { Tool } from "../../../toolbox/define.ts";
import type { Details } from "../../../toolbox/envelope.ts";
import { correctArguments } from "../../../toolbox/validation.ts";
import { drawnOnce, markdownOrText } from "../components.ts";
import {
  type AgentToolResult,
  Box,
  type Component,
  hyperlink,
  type MessageRenderer,
  Text,
  type Theme,
  type ToolDefinition,
  visibleWidth,
  wrapTextWithAnsi,
} from "../sdk.ts";

type RenderResult = NonNullable<ToolDefinition["renderResult"]>;
/** The title shows the route and cost, which only the result knows, so `renderBody` passes them through `state`. */
type Context = Omit<Parameters<RenderResult>[3], "state"> & { state: { costLine?: string } };

const COLLAPSED_LINES = 4;
/** An error ends with its fix, so more of it is shown. */
const COLLAPSED_ERROR_LINES = 12;

/** `gemini_search node lts · api · 1.2k tokens · ~$0.0021`, on two rows where one is too narrow. */
export function renderTitle(tool: Tool, args: object | undefined, theme: Theme, { state }: Context): Component {
  // The arguments may still be streaming in, so nothing about their shape is known.
  const given = new Map(Object.entries(correctArguments(tool, args) ?? {}));
  const parts = tool.titleArguments.flatMap((key) => given.get(key) ?? []).filter((part) => typeof part === "string");
  const subject = oneLine(parts.join(" ").slice(0, 400));
  const title = `${theme.fg("toolTitle", theme.bold(tool.name))} ${theme.fg("accent", subject)}`;
  return drawnOnce((width) => {
    if (!state.costLine) return [title];
    const row = `${title}${theme.fg("dim", ` · ${state.costLine}`)}`;
    return visibleWidth(row) <= width ? [row] : [title, theme.fg("dim", state.costLine)];
  });
}

export function renderBody(
  result: AgentToolResult<unknown>,
  { expanded, isPartial }: Parameters<RenderResult>[1],
  theme: Theme,
  context: Pick<Context, "state" | "isError" | "keyHint">,
): Component {
  // Pi's own errors have no details, and neither have some results from before this package.
  const details = (result.details ?? {}) as Partial<Details>;
  const whole = printable(result.content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"));
  context.state.costLine = costLineOf(details);
  if (isPartial) return drawnOnce(() => [theme.fg("muted", oneLine(whole))]);

  const [start, end] = details.answerSpan ?? [0, whole.length];
  const isProse = !context.isError && !/^\s*[[{]\s/.test(whole.slice(start, end));
  const markdownEnd = isProse ? (details.markdownEnd ?? end) : start;
  const markdown = markdownOrText(whole.slice(start, markdownEnd), 0, undefined, { preserveOrderedListMarkers: true });
  return drawnOnce((width) => {
    const wrap = (color: Parameters<Theme["fg"]>[0], text: string): string[] =>
      text.trim() ? wrapTextWithAnsi(text.trim(), width).map((line) => theme.fg(color, line)) : [];
    const warnings = wrap("warning", whole.slice(0, start).replaceAll("\n\n", "\n"));
    const plain = wrap(context.isError ? "error" : "toolOutput", whole.slice(markdownEnd, end));
    const body = spaced(markdown.render(width), plain);
    const footer = wrap("dim", whole.slice(end));
    const searches = searchesOf(details, theme, width);
    const unlisted = whole.includes(SEARCH_PAGE) ? [] : searches;
    if (expanded) return [...warnings, ...spaced(body, footer), ...unlisted];
    const filled = body.filter((line) => printable(line).trim());
    const shown = context.isError ? COLLAPSED_ERROR_LINES : COLLAPSED_LINES;
    const hidden = filled.length - shown;
    if (hidden <= 1) return [...warnings, ...filled, ...unlisted];
    const hint = theme.fg("muted", `… ${hidden} more lines, `) + context.keyHint("app.tools.expand", "to expand");
    return [...warnings, ...filled.slice(0, shown), hint, ...searches];
  }, markdown);
}

/** The queries that Google ran, as links. They are shown wherever the result's own list of them is not. */
function searchesOf({ data }: Partial<Details>, theme: Theme, width: number): string[] {
  const { queries } = (data ?? {}) as { queries?: unknown };
  if (!Array.isArray(queries) || queries.length === 0) return [];
  const links = queries.map((query) => hyperlink(theme.fg("mdLink", oneLine(String(query))), searchLink(query)));
  return wrapTextWithAnsi(theme.fg("dim", "Google Search: ") + links.join(theme.fg("dim", " · ")), width);
}

/** The messages that bring a review and a Deep Research report. Each is a heading, a blank line and a tool result. */
export const REVIEW_MESSAGE = "gemini-review";
export const REPORT_MESSAGE = "gemini-deep-research";
export type MessageDetails = Details & { version: 1 };

export const renderResultMessage: MessageRenderer<MessageDetails> = ({ content, details }, { keyHint }, theme) => {
  if (typeof content !== "string" || !details) return undefined;
  const [heading = ""] = content.split("\n", 1);
  const result = { content: [{ type: "text" as const, text: content.slice(heading.length + 2) }], details };
  const box = new Box(1, 1, (text) => theme.bg("customMessageBg", text));
  box.addChild(new Text(theme.bold(heading) + theme.fg("dim", ` · ${costLineOf(details)}`), 0, 0));
  box.addChild(renderBody(result, { expanded: true, isPartial: false }, theme, { state: {}, isError: false, keyHint }));
  return box;
};

const spaced = (above: readonly string[], below: string[]): string[] =>
  above.length > 0 && below.length > 0 ? [...above, "", ...below] : [...above, ...below];

function costLineOf({ route, cache, spent }: Partial<Details>): string {
  if (cache) return `${cache.source === "cache" ? "cached" : "recalled"} ${formatDuration(cache.ageMs)} ago`;
  if (!spent) return route ?? "";
  const { tokens, dollars, onPlan } = spent;
  const count = tokens < 1000 ? tokens : `${(tokens / 1000).toFixed(1)}k`;
  const price = dollars === undefined ? "price unknown" : `~${formatDollars(dollars)}`;
  return [route, tokens > 0 && `${count} tokens`, onPlan ? "on plan" : price].filter(Boolean).join(" · ");
}
