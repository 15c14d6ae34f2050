// How a question about a part is put to Gemini: in one call, or with tools to look through the reviewed revision.

import type { Passage } from "../../citations/code-quotes.ts";
import type { RequestPart } from "../../core/media.ts";
import { requireFit } from "../../core/window.ts";
import { isInside } from "../../runtime/paths.ts";
import type { Call } from "../../toolbox/call.ts";
import { type Explored, explore } from "../../toolbox/explore.ts";
import { toolsModel } from "../../toolbox/gemini.ts";
import { notYetSent, packed } from "../../toolbox/packing.ts";
import { askingForJson } from "../../toolbox/structured.ts";
import { splitPaths } from "../../workspace/files/targets.ts";
import { openPaths, openTree, type Tree } from "../../workspace/read-only/tree.ts";
import type { FileOrigin } from "../../workspace/screen/screen.ts";
import type { Part } from "./parts.ts";
import { promptText } from "./prompts.ts";
import type { Depth } from "./request.ts";
import { rulesText } from "./rules.ts";
import type { Scope } from "./scope.ts";

export interface ReviewerTask {
  /** For the line of progress. */
  name?: string;
  prompt: string;
  schema: Record<string, unknown>;
  maxDollars: number;
}

export interface Reviewer {
  ask(part: Part, task: ReviewerTask): Promise<Explored>;
  /** Those of these files that can be read, for checking a quotation from outside the change. */
  read(paths: string[]): Promise<Passage[]>;
}

export function contentOf(
  { followUp }: Call,
  { blocks, rules, place, paths }: Part,
  { prompt, schema }: ReviewerTask,
): RequestPart[] {
  const aboutPart = place && promptText("part", { ...place, files: JSON.stringify(paths) });
  const text = [rulesText(rules), aboutPart, askingForJson(prompt, schema)].filter(Boolean).join("\n\n");
  return [...packed(notYetSent(blocks, followUp?.files)), { type: "text", text }];
}

export async function openReviewer(call: Call, scope: Scope, depth: Depth): Promise<Reviewer> {
  const tree = depth === "thorough" ? await treeOf(call, scope) : undefined;
  return {
    async ask(part, task) {
      const step = [part.place && `Part ${part.place.number} of ${part.place.count}`, task.name].filter(Boolean);
      const progress = (text: string): void => call.progress([...step, text].join(": "));
      const content = contentOf(call, part, task);
      const question = { content, responseSchema: task.schema };
      if (tree) return explore({ ...call, progress }, tree, { ...question, maxDollars: task.maxDollars });
      requireFit([...(call.followUp?.content ?? []), ...content]);
      progress("Asking Gemini");
      const answer = await call.run({ kind: "answer", model: toolsModel(call.settings), ...question });
      return { answer, hadTools: false, opened: [], passages: [] };
    },
    async read(paths) {
      const files = tree ? await Promise.all([...new Set(paths)].map((path) => tree.read(path))) : [];
      return files.flatMap((file) => ("text" in file ? { file: file.path, firstLine: 1, text: file.text } : []));
    },
  };
}

/** Gemini may look beyond the paths that the review is kept to, but not into those that it excludes. */
export async function treeOf(call: Call, { change, narrowing }: Pick<Scope, "change" | "narrowing">): Promise<Tree> {
  const { base, isExcluded } = splitPaths(call, narrowing);
  if (!change) return (await openPaths(call, { base, paths: ["."], isExcluded })).tree;
  const { repository, comparison } = change;
  const locate = (name: string): FileOrigin | undefined => {
    const origin = repository.originOf(name);
    return isInside(repository.boundary, origin.real) && !isExcluded(origin.absolute) ? origin : undefined;
  };
  return openTree(call, { folder: repository.top, revision: comparison.to, locate });
}
