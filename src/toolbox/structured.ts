import { messageOf } from "../core/failure.ts";
import { ToolError } from "../core/tool-error.ts";
import type { Screen } from "../workspace/screen/screen.ts";
import type { Call } from "./call.ts";
import { type AnswerWithPrompt, type CompletionOptions, complete, quoted } from "./gemini.ts";
import { faultsAgainst, type Schema } from "./json-schema.ts";

export const askingForJson = (prompt: string, schema: Schema): string =>
  `${prompt}\n\nReply with JSON alone, fitting this JSON Schema:\n${JSON.stringify(schema)}`;

/** Asks for JSON that fits the schema, and once more with the faults if it does not. */
export async function completeJson(
  call: Call,
  prompt: string,
  schema: Schema,
  mismatchCode: string,
  material?: CompletionOptions["material"],
): Promise<{ value: unknown; reply: AnswerWithPrompt }> {
  const request = askingForJson(prompt, schema);
  const reply = await complete(call, request, { material, responseSchema: schema });
  const first = parseJson(reply.text, schema, call.screen);
  if (!first.faults) return { value: first.value, reply };
  const repair = `${request}\n\n${quoted("Your last reply", reply.text)}\n\nIt was rejected: ${first.faults} Correct it.`;
  const repaired = await complete(call, repair, { material, responseSchema: schema });
  const second = parseJson(repaired.text, schema, call.screen);
  // A follow-up goes on from the question, and not from the repair.
  if (!second.faults) return { value: second.value, reply: { ...repaired, sent: reply.sent } };
  const message = `Gemini's reply did not fit the schema, even when asked again: ${second.faults}`;
  throw new ToolError(mismatchCode, "response_validation", message);
}

/** With the `screen`, the schema is checked against the values behind the masks. */
export function parseJson(reply: string, schema: Schema, screen?: Screen): { value?: unknown; faults?: string } {
  // Models fence their JSON, with or without a sentence around it. A line of JSON itself never starts with a fence.
  const json = (/^```\w*\s([\s\S]*?)^```/m.exec(reply) ?? /^```\w*\s([\s\S]*)```/m.exec(reply))?.[1] ?? reply;
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    return { faults: `it is not JSON (${messageOf(error)}).` };
  }
  const faults = screen ? faultsAgainst(screen.restore(schema), screen.restore(value)) : faultsAgainst(schema, value);
  return faults.length === 0 ? { value } : { faults: `${faults.slice(0, 5).join("; ")}.` };
}
