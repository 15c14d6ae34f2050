import { oneLine } from "../../../core/text.ts";
import {
  deleteResults,
  exportResult,
  findResults,
  type Listing,
  listResults,
  resultAsMarkdown,
} from "../../../features/results/manage.ts";
import { projectOf } from "../../../runtime/project.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import { showDashboard } from "../antigravity/dashboard.ts";
import { keywords, wordsOf } from "../commands/words.ts";
import type { ExtensionContext } from "../sdk.ts";

const USAGE =
  "Use /gemini-results list [all], find <words>, read <id>, export <id> [file], or delete <id>|project|all.";
const MAX_PRINTED = 20;

/** `/gemini-results` */
export async function runResultsCommand(
  runtime: Runtime,
  args: string,
  ctx: ExtensionContext,
): Promise<string | undefined> {
  const [verb = "list", ...words] = wordsOf(args);
  const [first, ...rest] = words;
  switch (verb.toLowerCase()) {
    case "list": {
      const [which = "project"] = keywords(words, 1, USAGE);
      if (which !== "project" && which !== "all") throw new Error(USAGE);
      return show(runtime, ctx, listResults(runtime, ctx.cwd, which));
    }
    case "find":
      return show(runtime, ctx, findResults(runtime, ctx.cwd, required(words.join(" "))));
    case "read":
      keywords(words, 1, USAGE);
      return resultAsMarkdown(runtime, required(first));
    case "export":
      return exportTo(runtime, ctx, required(first), rest.join(" "));
    case "delete":
      return confirmAndDelete(runtime, words, ctx);
    default:
      throw new Error(USAGE);
  }
}

function required(word: string | undefined): string {
  if (!word?.trim()) throw new Error(USAGE);
  return word;
}

const exportTo = async (runtime: Runtime, ctx: ExtensionContext, id: string, file?: string): Promise<string> =>
  `Exported to ${await exportResult(runtime, ctx.cwd, id, file)}.`;

/** In the TUI, a list to browse. Elsewhere, the start of it as text. */
async function show(runtime: Runtime, ctx: ExtensionContext, { title, entries }: Listing): Promise<string | undefined> {
  if (entries.length === 0) return `${title}: none.`;
  if (ctx.mode !== "tui") {
    const lines = entries.slice(0, MAX_PRINTED).map(({ subject, facts }) => `${subject}\n  ${facts}`);
    const more = entries.length > MAX_PRINTED ? ["There are more. Use /gemini-results find <words>."] : [];
    return [`${title}:`, ...lines, ...more].join("\n");
  }
  await showDashboard(ctx, {
    title,
    empty: "There are none.",
    startAt: "top",
    scan: () => ({ rows: entries }),
    idOf: ({ responseId }) => responseId,
    label: ({ subject, facts }) => [subject, facts],
    open: ({ responseId }) => resultAsMarkdown(runtime, responseId),
    actions: [{ key: "e", name: "export", run: ({ responseId }) => exportTo(runtime, ctx, responseId) }],
  });
  return undefined;
}

async function confirmAndDelete(runtime: Runtime, words: string[], ctx: ExtensionContext): Promise<string> {
  const [target, confirmation] = keywords(words, 2, USAGE);
  if (confirmation !== undefined && confirmation !== "confirm") throw new Error(USAGE);
  if (target !== "project" && target !== "all") return deleteResults(runtime, { responseId: required(words[0]) });
  const project = target === "project" ? projectOf(ctx.cwd, runtime.home) : undefined;
  if (!confirmation) {
    const what = `every stored result of ${project ? oneLine(project) : "every project"}`;
    if (!ctx.hasUI)
      throw new Error(`Nothing was deleted. To delete ${what}, run /gemini-results delete ${target} confirm.`);
    if (!(await ctx.ui.confirm(`Delete ${what}?`, "This cannot be undone."))) return "Nothing was deleted.";
  }
  return deleteResults(runtime, { project });
}
