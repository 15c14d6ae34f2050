import { printable } from "../core/text.ts";
import { messagesOf } from "../core/warning.ts";
import { attachmentList, type StoredResult } from "./results.ts";

/** A stored result as a document that stands alone: the question, where and when it was answered, and the sources. */
export function markdownOf(result: StoredResult): string {
  const { asked, stored, origin, project, text, references } = result;
  const facts = {
    Date: stored.createdAt,
    Tool: asked?.tool,
    Model: origin && `${origin.model}, by the ${origin.route} route`,
    Project: project,
    Id: stored.responseId,
  };
  const paragraphs = [
    `# ${asked?.subject.trim() || "Stored result"}`,
    Object.entries(facts)
      .flatMap(([name, value]) => (value ? `- ${name}: ${value}` : []))
      .join("\n"),
    ...messagesOf(result).map((warning) => `Note: ${warning}`),
    text,
    attachmentList(result),
    references,
  ];
  return printable(paragraphs.filter(Boolean).join("\n\n"));
}
