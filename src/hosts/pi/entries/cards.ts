import type { Activity, ActivityKind } from "../../../core/events.ts";
import { clip, formatDuration, oneLine, plural, printable, spelledOut } from "../../../core/text.ts";
import { drawnOnce } from "../components.ts";
import { Box, type EntryRenderer, generateDiffString, renderDiff, Text, type Theme, wrapTextWithAnsi } from "../sdk.ts";

/** The custom entry that holds a card. Pi saves it with the session and never sends it to a model. */
export const CARD = "gemini-activity";

/** Never drawn. Without a card after it, it shows that Pi died while the call ran. */
export const CARD_START = "gemini-activity-start";

/** A warning that stays in the transcript. */
export const NOTICE = "gemini-notice";

export interface NoticeEntry {
  version: 1;
  text: string;
}

/** A card keeps the changed lines, not the two whole files. */
export type CardEntry = Omit<Activity, "diff"> & { version: 1; patch?: string };

const COLLAPSED_OUTPUT_LINES = 5;
const COLLAPSED_PATCH_LINES = 20;
const MAX_PATCH_CHARS = 32_000;

const VERBS: Record<ActivityKind, string | undefined> = {
  read: "read",
  find: "find",
  edit: "edit",
  command: "$",
  fetch: "fetch",
  "web-search": "search",
  mcp: "mcp",
  subagent: "subagent",
  timer: "timer",
  question: "ask",
  other: undefined,
};

const OUTCOMES: Partial<Record<Activity["status"], string>> = {
  failed: "Failed",
  denied: "Denied",
  unknown: "Interrupted: the outcome is unknown",
};

export function toCardEntry({ diff, ...activity }: Activity): CardEntry {
  const patch = diff && clip(generateDiffString(diff.before, diff.after).diff, MAX_PATCH_CHARS);
  return { version: 1, ...activity, title: clip(activity.title, 4000), patch };
}

/** A verb, such as `read` or `$`, and what it acts on. */
export function headingOf({ kind, tool, title }: Pick<Activity, "kind" | "tool" | "title">): [string, string] {
  return [VERBS[kind] ?? oneLine(tool), title === tool && !VERBS[kind] ? "" : spelledOut(title)];
}

/** Draws an agent's own call the way Pi draws its tools. */
export const renderCard: EntryRenderer<CardEntry> = ({ data: card }, { expanded, keyText }, theme) => {
  if (!card) return undefined;
  const isGood = card.status === "done" && !card.exitCode;
  // A command with no exit code, such as one left in the background, is not known to have succeeded.
  const isUnjudged = card.kind === "command" && card.exitCode === undefined;
  const background = !isGood ? "toolErrorBg" : isUnjudged ? "toolPendingBg" : "toolSuccessBg";
  const box = new Box(1, 1, (text) => theme.bg(background, text));
  const hint = (count: number, which: string): string =>
    theme.fg("muted", `... (${plural(count, `${which} line`)}, ${keyText("app.tools.expand")} to expand)`);
  box.addChild(drawnOnce((width) => drawCard(card, expanded, hint, theme, width)));
  return box;
};

export const renderNotice: EntryRenderer<NoticeEntry> = ({ data }, _options, theme) =>
  data && new Text(theme.fg("warning", printable(data.text)), 1, 0);

function drawCard(
  card: CardEntry,
  expanded: boolean,
  hint: (count: number, which: string) => string,
  theme: Theme,
  width: number,
): string[] {
  const wrap = (text: string): string[] => (text ? wrapTextWithAnsi(text.replaceAll("\t", "   "), width) : []);
  const [verb, subject] = headingOf(card);
  const bold = (text: string): string => theme.fg("toolTitle", theme.bold(text));
  const heading = wrap(
    card.kind === "command" ? bold(`${verb} ${subject}`) : `${bold(verb)} ${theme.fg("accent", subject)}`,
  );

  let patch = wrap(card.patch ? renderDiff(printable(card.patch)) : "");
  if (!expanded && patch.length > COLLAPSED_PATCH_LINES) {
    patch = [...patch.slice(0, COLLAPSED_PATCH_LINES), ...wrap(hint(patch.length - COLLAPSED_PATCH_LINES, "more"))];
  }
  let output = wrap(printable(card.output ?? "").trimEnd()).map((line) => theme.fg("toolOutput", line));
  if (!expanded && output.length > COLLAPSED_OUTPUT_LINES) {
    output = [
      ...wrap(hint(output.length - COLLAPSED_OUTPUT_LINES, "earlier")),
      ...output.slice(-COLLAPSED_OUTPUT_LINES),
    ];
  }

  const outcome = card.exitCode ? `Exit code ${card.exitCode}` : OUTCOMES[card.status];
  const took = card.durationMs !== undefined && card.status !== "denied" && `Took ${formatDuration(card.durationMs)}`;
  const footer = wrap(
    [outcome && theme.fg("error", outcome), took && theme.fg("muted", took)].filter(Boolean).join("  "),
  );
  return [heading, patch, output, footer]
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}
