import { printable } from "../core/text.ts";
import type { StoredResult } from "./results.ts";

/** A stored result as a document that stands alone: the question, where and when it was answered, and the sources. */
export function markdownOf({
  asked,
  stored,
  origin,
  project,
  warnings = [],
  text,
  references,
  data,
}: StoredResult): string {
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
    ...warnings.map((warning) => `Note: ${warning}`),
    // A result of pi-gemini-acp has only its data.
    text || `\`\`\`json\n${JSON.stringify(data, null, 2)}\n\`\`\``,
    references,
  ];
  return printable(paragraphs.filter(Boolean).join("\n\n"));
}
