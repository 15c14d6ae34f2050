import type { SessionHost } from "../../core/session.ts";
import type { FormRequest } from "./wire.ts";

type Field = FormRequest["requestedSchema"]["properties"][string];
type Value = string | number | boolean;

/** `agy` pairs each question `q1` with a free-text field `q1_other`. */
const OTHER = "_other";
const YES_OR_NO = [
  { const: true, title: "Yes" },
  { const: false, title: "No" },
];

const [SEND, CHANGE] = ["Send them", "Change them"];

/**
 * Puts an agent's form to the user, one question at a time, and several answers once more for review. A dismissed
 * question cancels the form, and an answer that its field cannot hold declines it.
 */
export async function fillForm(form: FormRequest, host: SessionHost): Promise<object> {
  const { properties } = form.requestedSchema;
  const content: Record<string, Value | Value[]> = {};
  const summary: string[] = [];
  for (const [name, field] of Object.entries(properties)) {
    if (name.endsWith(OTHER) && name.slice(0, -OTHER.length) in properties) continue;
    const choices = choicesOf(field);
    const options = choices.map((choice) => choice.title ?? String(choice.const));
    const multiple = field.type === "array";
    const title = field.title ?? name;
    const answers = await host.ask({ text: form.message ? `${form.message}\n${title}` : title, options, multiple });
    if (!answers) return { action: "cancel" };
    summary.push(`${title} ${answers.join(", ")}`);

    const chosen = answers.flatMap((answer) => choices[options.indexOf(answer)]?.const ?? []);
    const ownWords = answers.filter((answer) => !options.includes(answer)).join("\n");
    if (chosen[0] !== undefined) content[name] = multiple ? chosen : chosen[0];
    if (!ownWords) continue;
    const value = typedValue(field, ownWords);
    if (value === undefined) return { action: "decline" };
    content[choices.length > 0 ? name + OTHER : name] = value;
  }
  if (summary.length < 2) return { action: "accept", content };

  const text = ["Send these answers?", ...summary].join("\n");
  const [decision] = (await host.ask({ text, options: [SEND, CHANGE], multiple: false })) ?? [];
  if (decision === undefined) return { action: "cancel" };
  return decision === SEND ? { action: "accept", content } : fillForm(form, host);
}

function choicesOf(field: Field): { const: Value; title?: string | null }[] {
  if (field.type === "boolean") return YES_OR_NO;
  const untitled = (field.enum ?? field.items?.enum ?? []).map((value) => ({ const: value }));
  return field.oneOf ?? field.items?.anyOf ?? field.items?.oneOf ?? untitled;
}

function typedValue({ type }: Field, words: string): Value | undefined {
  const number = Number(words);
  if (type === "integer") return Number.isInteger(number) ? number : undefined;
  if (type === "number") return Number.isFinite(number) ? number : undefined;
  return type === "boolean" ? undefined : words;
}
