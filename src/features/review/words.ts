// Reads a review that a person asks for in one line, such as "main --depth quick look for races".

import { namesChange } from "../../workspace/changes/comparison.ts";
import { openRepository } from "../../workspace/changes/repository.ts";
import { locate } from "../../workspace/files/access.ts";
import type { FileContext } from "../../workspace/files/context.ts";

const OPTION =
  /(?<=^|\s)--(?:(dry-run|fresh)(?=\s|$)|(base|cwd|depth|model|path)(?:=|\s+)(?:"([^"]*)"|'([^']*)'|(\S+)))/g;

/** The arguments for `gemini_review`. The first word is an instruction like the rest, unless it names a change. */
export async function argumentsOfWords(
  context: Pick<FileContext, "runtime" | "cwd" | "signal">,
  line: string,
): Promise<Record<string, unknown>> {
  const options = [...line.matchAll(OPTION)].map(([, flag, name, ...values]) => ({
    name: flag ?? name,
    value: values.join(""),
  }));
  const valuesOf = (wanted: string): string[] =>
    options.filter(({ name }) => name === wanted).map(({ value }) => value);
  const [base, cwd, depth, model] = ["base", "cwd", "depth", "model"].map((name) => valuesOf(name).at(-1));
  const words = line.replace(OPTION, "").trim();
  const [, first = "", rest] = /^(\S+)\s*(.*)$/s.exec(words) ?? [];
  const paths = valuesOf("path");

  const folder = locate(context, context.cwd, cwd ?? ".");
  // Where there is no repository, the review says so itself.
  const repository = await openRepository(context, folder, []).catch(() => undefined);
  const isChange = first.startsWith("--") || (repository !== undefined && (await namesChange(repository, first)));
  const [git, prompt] = isChange ? [first, rest] : [undefined, words];
  const [dryRun, bypassCache] = ["dry-run", "fresh"].map((name) => valuesOf(name).length > 0);
  return { git, prompt, base, cwd, paths, depth, model, dryRun, bypassCache };
}
