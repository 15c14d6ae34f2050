// Finds the secrets in a text: by secretlint's rules, by a few of our own, and by the values of the credentials we hold.
import type { Redactor } from "../../core/redactor.ts";
import { COLOUR } from "./diff.ts";
import { isPlaceholder, OWN_RULES, PASSWORDS_IN_ADDRESSES } from "./own-rules.ts";
import { keyLinesIn, MAX_KEY_CHARS } from "./private-keys.ts";

export interface Secret {
  /** For people, such as "GitHub token". */
  kind: string;
  start: number;
  end: number;
}

/** A long text is searched a window at a time. Windows overlap by more than any secret's length. */
const WINDOW_CHARS = 128_000;
/** Every token that secretlint knows has such a run. Trying only where a run starts is several times quicker. */
const LONG_WORD = /(?:^|[^\w+/-])[\w+/-]{20}/;

/**
 * The first three report a whole address or key, whose mask would hide the host and move lines. Ours find each
 * password and key that they do. A comment that silences the linter is no leave to send a secret.
 */
const UNUSED_RULES = /-(basicauth|database-connection-string|privatekey|filter-comments)$/;
const BRANDS = ["AWS", "GitHub", "GitLab", "OpenAI", "SendGrid", "npm"];

/** In order, with no overlaps. `pause` is awaited before each window. */
export async function findSecrets(text: string, held: Redactor, pause: () => Promise<void>): Promise<Secret[]> {
  const found: Secret[] = [];
  for (let offset = 0; offset < text.length; offset += WINDOW_CHARS) {
    await pause();
    for (const { kind, start, end } of await secretsIn(
      text.slice(offset, offset + WINDOW_CHARS + MAX_KEY_CHARS),
      held,
    )) {
      found.push({ kind, start: offset + start, end: offset + end });
    }
  }
  const merged: Secret[] = [];
  for (const secret of found.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && secret.start < last.end) last.end = Math.max(last.end, secret.end);
    else merged.push(secret);
  }
  return merged;
}

async function secretsIn(written: string, held: Redactor): Promise<Secret[]> {
  // An escaped line end or a colour would join a token to the letter before it, and secretlint drops a byte order mark.
  const blank = (gap: string): string => " ".repeat(gap.length);
  const uncoloured = written.replace(COLOUR, blank);
  const text = uncoloured.replace(/\\[nrt]|^\ufeff/g, blank);
  return [
    ...held.spansIn(written).map((span) => ({ kind: "credential in use", ...span })),
    ...keyLinesIn(text).map((span) => ({ kind: "private key", ...span })),
    ...(await tokensIn(text)),
    ...matchesOf("password", PASSWORDS_IN_ADDRESSES, uncoloured),
    ...Object.entries(OWN_RULES).flatMap(([kind, patterns]) => matchesOf(kind, patterns, text)),
  ];
}

const matchesOf = (kind: string, patterns: RegExp[], text: string): Secret[] =>
  patterns
    .flatMap((pattern) => [...text.matchAll(pattern)])
    .flatMap(({ 1: value = "", indices }) => {
      const [start = 0, end = 0] = indices?.[1] ?? [];
      return isPlaceholder(value) ? [] : { kind, start, end };
    });

/** Secretlint is given only the lines that could hold a token. Most questions have none, and then it is not loaded. */
async function tokensIn(text: string): Promise<Secret[]> {
  const lines: { at: number; shift: number }[] = [];
  let content = "";
  for (const { 0: line, index } of text.matchAll(/.+/g)) {
    if (!LONG_WORD.test(line)) continue;
    lines.push({ at: content.length, shift: index - content.length });
    content += `${line}\n`;
  }
  if (!content) return [];
  return (await lint(content)).map(({ kind, start, end }) => {
    const shift = lines.findLast(({ at }) => at <= start)?.shift ?? 0;
    return { kind, start: start + shift, end: end + shift };
  });
}

async function lint(content: string): Promise<Secret[]> {
  const [{ lintSource }, { rules }, { secretLintProfiler }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
    import("@secretlint/profiler"),
  ]);
  // It would keep a record of every run for as long as the host lives.
  secretLintProfiler.setEnabled(false);
  const used = rules
    .filter(({ meta }) => !UNUSED_RULES.test(meta.id))
    .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } }));
  const { messages } = await lintSource({
    source: { content, filePath: "material.txt", contentType: "text" },
    options: { config: { rules: used } },
  });
  return messages
    .filter(({ messageId }) => messageId !== "AWSAccountID")
    .map(({ ruleId, range: [from, to], data }) => {
      // The range of an AWS secret has the value's length, but starts at the name before it.
      const value = Object.values(data ?? {}).find((item) => String(item).length === to - from);
      const start = Math.max(from, value ? content.indexOf(String(value), from) : from);
      return { kind: kindOf(ruleId), start, end: start + to - from };
    });
}

function kindOf(ruleId: string): string {
  const name = ruleId.replace(/^.*-rule-/, "").replaceAll("-", " ");
  const brand =
    BRANDS.find((known) => known.toLowerCase() === name) ?? name.replace(/\b\w/g, (first) => first.toUpperCase());
  return `${brand} ${brand === "AWS" ? "key" : "token"}`;
}
