import { oneLine } from "../../core/text.ts";
import { projectOf } from "../../runtime/project.ts";
import {
  deleteResults,
  exportResult,
  findResults,
  listResults,
  type ResultListing,
  resultAsMarkdown,
} from "../results/manage.ts";
import type { Admin, CommandOutput } from "./admin.ts";
import { keywords, UsageError } from "./words.ts";

const MAX_PRINTED = 20;

export async function runResults(
  admin: Admin,
  [verb = "list", ...words]: string[],
): Promise<CommandOutput | string | undefined> {
  const { runtime, cwd } = admin;
  const [first, ...rest] = words;
  switch (verb.toLowerCase()) {
    case "list": {
      const [which = "project"] = keywords(words, 1);
      if (which !== "project" && which !== "all") throw new UsageError();
      return show(admin, listResults(runtime, cwd, which));
    }
    case "find":
      return show(admin, findResults(runtime, cwd, required(words.join(" "))));
    case "read":
      keywords(words, 1);
      return resultAsMarkdown(runtime, required(first));
    case "export":
      return exportTo(admin, required(first), rest.join(" "));
    case "delete":
      return confirmAndDelete(admin, words);
    default:
      throw new UsageError();
  }
}

function required(word: string | undefined): string {
  if (!word?.trim()) throw new UsageError();
  return word;
}

export const exportTo = async (
  { runtime, cwd }: Pick<Admin, "runtime" | "cwd">,
  id: string,
  file?: string,
): Promise<string> => `Exported to ${await exportResult(runtime, cwd, id, file)}.`;

/** A list to browse, where the host has one. Elsewhere, the start of it as text. */
async function show({ runtime, browse }: Admin, listing: ResultListing): Promise<CommandOutput | undefined> {
  const { title, entries } = listing;
  const data = { results: entries };
  if (entries.length === 0) return { text: `${title}: none.`, data };
  if (browse) return browse(listing).then(() => undefined);
  const lines = entries.slice(0, MAX_PRINTED).map(({ subject, facts }) => `${subject}\n  ${facts}`);
  if (entries.length > MAX_PRINTED)
    lines.push(`There are more. Use ${runtime.commandFor({ command: "results find <words>" })}.`);
  return { text: [`${title}:`, ...lines].join("\n"), data };
}

async function confirmAndDelete({ runtime, cwd, ui }: Admin, words: string[]): Promise<string> {
  const [target, confirmation] = keywords(words, 2);
  if (confirmation !== undefined && confirmation !== "confirm") throw new UsageError();
  if (target !== "project" && target !== "all") return deleteResults(runtime, { responseId: required(words[0]) });
  const project = target === "project" ? projectOf(cwd, runtime.home) : undefined;
  if (!confirmation) {
    const what = `every stored result of ${project ? oneLine(project) : "every project"}`;
    if (!ui.confirm) {
      const command = runtime.commandFor({ command: `results delete ${target} confirm` });
      throw new Error(`Nothing was deleted. To delete ${what}, run ${command}.`);
    }
    if (!(await ui.confirm(`Delete ${what}?`, "This cannot be undone."))) return "Nothing was deleted.";
  }
  return deleteResults(runtime, { project });
}
