// The `deniedPaths` setting. It adds to the defaults, so that denying one more path never opens another.
import { list, type SettingType, text } from "./value-types.ts";

const DENIED_BY_DEFAULT = [
  "~/.ssh",
  "~/.gnupg",
  "~/.aws",
  "~/.netrc",
  "~/.git-credentials",
  "~/.config/gcloud",
  "~/.gemini/oauth_creds.json",
  "~/.gemini/gemini-credentials.json",
  "~/.gemini/mcp-oauth-tokens.json",
  "~/.gemini/.env",
  "~/.gemini/settings.json",
  "~/.pi/agent/auth.json",
];

const OPENINGS = DENIED_BY_DEFAULT.map((path) => `!${path}`);

/** What a value of the setting denies: its own entries, and each default that it does not open with a `!`. */
export const withDefaultDenials = (entries: string[]): string[] => [
  ...entries.filter((entry) => !OPENINGS.includes(entry)),
  ...DENIED_BY_DEFAULT.filter((path) => !entries.includes(`!${path}`)),
];

const entry: SettingType<string> = {
  expected: 'a path, a pattern such as "*.key", or "!" and a default to open, as in "!~/.aws"',
  schema: { anyOf: [{ type: "string", pattern: "^[^!]" }, { enum: OPENINGS }] },
  parse(value) {
    const written = text.parse(value) ?? "";
    if (/^[^!\p{Cc}]\P{Cc}*$/u.test(written)) return written;
    return OPENINGS.find((opening) => opening === written.replace(/\/$/, ""));
  },
};

// A comma inside braces belongs to a pattern.
const entries = list(entry, /,(?![^{}]*\})/);

function pathsIn(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(pathsIn);
  const parsed = entry.parse(typeof value === "number" ? String(value) : value);
  return parsed && !OPENINGS.includes(parsed) ? [parsed] : [];
}

/** A bad item was meant to deny something, so any path inside it is denied. */
export const deniedPathList: SettingType<string[]> = {
  ...entries,
  salvage(written) {
    const read = entries.salvage(written);
    const inner = Array.isArray(written) ? pathsIn(written) : [];
    return read && { ...read, value: [...new Set([...read.value, ...inner])] };
  },
};
