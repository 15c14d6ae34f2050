// Rebuilds what led to an earlier result. It is sent first, as it was then, so that Google's cache of prompts applies.

import { contentsOf } from "../archive/contents.ts";
import type { Sent } from "../archive/report.ts";
import { openResult, type StoredResult } from "../archive/results.ts";
import { AUTHOR_LABELS } from "../citations/authors.ts";
import { decompressed } from "../core/long-text.ts";
import type { RequestPart } from "../core/media.ts";
import { clip } from "../core/text.ts";
import { ToolError } from "../core/tool-error.ts";
import { type Note, notesOf } from "../core/warning.ts";
import { webUrl, withoutOrigin } from "../web/links.ts";
import type { Call, FollowUp } from "./call.ts";
import { quoted } from "./gemini.ts";
import { keysOf, notYetSent, packed } from "./packing.ts";

const CHANGED = "The files have changed since the earlier answer. Gemini was sent them as they are now.";
const CUT = "The change is too large to send again whole, so some of its files went by name only.";
const GONE =
  "Nothing is left of the files that the earlier answer was about. If they were committed, name that commit in a new call.";

export async function followUpOn(
  call: Call,
  responseId: string,
): Promise<{ followUp: FollowUp; model?: string; notes: Note[] }> {
  const results = resultsLeadingTo(call, responseId);
  const content: RequestPart[] = [];
  const sentFiles = new Set<string>();
  const notes = new Set<string>();
  let subject: FollowUp["subject"];
  for (const result of results) {
    const { files, parts } = result.sent ?? questionOf(result);
    if (files) {
      // Files are never stored. Reading them again also applies the permissions as they are now.
      const { readMaterialAgain } = await import("./material.ts");
      const material = await readMaterialAgain(call, files.selection, result.text);
      if (material.blocks.length === 0) throw new ToolError("RESULT_NOT_FOUND", "storage", GONE);
      if (material.digest !== files.digest) notes.add(CHANGED);
      if (material.isCut) notes.add(CUT);
      subject = { selection: files.selection, change: material.change };
      const fresh = notYetSent(material.blocks, sentFiles);
      for (const key of fresh.flatMap(keysOf)) sentFiles.add(key);
      content.push(...packed(fresh));
    }
    const answer = quoted("Your answer", answerOf(result));
    // A pasted diff may name a file that is withheld by now.
    for (const part of parts) {
      content.push(part.type === "text" ? { ...part, text: await call.screen.passText(responseId, part.text) } : part);
    }
    content.push({ type: "text", text: `${answer}\n\nA follow-up request comes next.` });
  }
  const { origin, sent } = results.at(-1) ?? {};
  return {
    followUp: { responseId, content, files: sentFiles, explored: sent?.explored, subject },
    // Deep Research is made by an agent, which takes no requests.
    model: origin?.model.startsWith("gemini-") ? origin.model : undefined,
    notes: notesOf("source", ...notes),
  };
}

/** Oldest first. Each result holds only its own part, so that deleting one leaves no copy in another. */
function resultsLeadingTo(call: Call, responseId: string): StoredResult[] {
  const result = openResult(call, responseId);
  if (!result) {
    const message = `This project has no stored result "${clip(responseId, 80)}" to follow up. Send the material again.`;
    throw new ToolError("RESULT_NOT_FOUND", "storage", message);
  }
  return [...(result.followsUp ? resultsLeadingTo(call, result.followsUp) : []), result];
}

/** For a search, a page that was only fetched, and any result from before prompts were stored. */
function questionOf(result: StoredResult): Sent {
  const { asked, privateAddresses = [] } = result;
  const sources = storedPagesOf(result).map(({ id, author, body }) =>
    quoted(`Source ${id}. ${AUTHOR_LABELS[author]}`, privateAddresses.reduce(withoutOrigin, decompressed(body))),
  );
  const words = (asked?.subject ?? "Unknown.").split(" ");
  const subject = words.filter((word) => !hasPrivateHost(word, result)).join(" ");
  return { parts: [{ type: "text", text: [...sources, quoted("An earlier request", subject)].join("\n\n") }] };
}

function answerOf(result: StoredResult): string {
  const { text, references = "", isPlainText } = result;
  // The text of pages that were only fetched has just been sent, as the sources.
  const repeatsPages = isPlainText && storedPagesOf(result).length > 0;
  const lines = references.split("\n").filter((line) => !hasPrivateHost(line, result));
  return [!repeatsPages && text, lines.join("\n")].filter(Boolean).join("\n\n");
}

const storedPagesOf = (result: StoredResult) => contentsOf(result).sources.filter(({ id }) => result.pages?.[id]);

const hasPrivateHost = (text: string, { privateAddresses = [] }: StoredResult): boolean =>
  text.includes("://") && privateAddresses.some((address) => text.includes(webUrl(address)?.hostname ?? address));
