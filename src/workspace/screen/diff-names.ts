// The names of the file that a diff's heading is about, whatever quoting and prefixes its program used.

const QUOTED = /"(?:[^"\\]|\\.)*"/.source;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
/** Git's `a/` and `b/`, and those of `diff.mnemonicPrefix`. */
const GIT_PREFIX = /^[abciwo12]\//;
const MAX_HEADING_CHARS = 10_000;
const MAX_PREFIX_FOLDERS = 16;
/** In the patches that Codex writes for `apply_patch`. */
export const CODEX_HEADING = /^\*\*\* (Add|Update|Delete) File: /;

/** The name after the change comes first. Then come the one before it, and any other reading of an unclear heading. */
export function namesIn(heading: string[]): string[] {
  const after = (start: RegExp): string[] =>
    heading.flatMap((line) => (start.test(line) ? line.replace(start, "").slice(0, MAX_HEADING_CHARS) : []));
  const moved = [CODEX_HEADING, /^\*\*\* Move to: /, /^(rename|copy) (from|to) /].flatMap(after).map(unquoted);
  if (moved.length > 0) return moved.reverse();
  const labels = after(/^(---|\+\+\+|\*\*\*) /).map((label) =>
    unquoted(label.replace(/\t.*| +\d{4}-\d\d-\d\d .*/, "")),
  );
  const exact = after(/^(diff --(cc|combined)|Index:) /).map(unquoted);
  const written = after(/^diff --git /).map(pairIn)[0] ?? labels.filter((label) => label !== "/dev/null");
  // With no other heading, the last word of a command such as `diff -r old/a new/a` is a name.
  const names = written.length > 0 ? written : after(/^diff (?!--cc|--combined).* /).map(unquoted);
  return [...new Set([...exact, ...withoutPrefixes(names)])];
}

/** Adds what the first name may be if its prefix was guessed too short, as it is for `old/x/` and `new/x/`. */
export function withShorterReadings(names: string[]): string[] {
  const [name = "", ...others] = names;
  if (!others.some((other) => other.endsWith(`/${name}`))) return names;
  const parts = name.split("/");
  const prefixLengths = parts.slice(1, MAX_PREFIX_FOLDERS).map((_, index) => index + 1);
  return [...names, ...prefixLengths.map((length) => parts.slice(length).join("/"))];
}

/** Git quotes a name as C does, with each byte outside ASCII in octal. */
function unquoted(name: string): string {
  if (!/^".*"$/.test(name)) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}

/** A name with spaces is not quoted, so the two part at the space that leaves them the same ending. */
function pairIn(both: string): string[] | undefined {
  const quoted = new RegExp(`^(${QUOTED}) (.+)$`).exec(both) ?? new RegExp(`^([^"]+) (${QUOTED})$`).exec(both);
  if (quoted) return quoted.slice(1).map(unquoted);
  const lastPart = (name: string): string => name.slice(name.lastIndexOf("/") + 1);
  return [...both.matchAll(/ /g)]
    .map(({ index }): [string, string] => [both.slice(0, index), both.slice(index + 1)])
    .find(([before, after]) => lastPart(before) === lastPart(after));
}

function withoutPrefixes([before, after]: string[]): string[] {
  if (before === undefined) return [];
  if (after === undefined) return [before.replace(GIT_PREFIX, ""), before.slice(before.indexOf("/") + 1)];
  if (before === after) return [after];
  if (GIT_PREFIX.test(before) && GIT_PREFIX.test(after)) return [after.slice(2), before.slice(2)];
  const [old, parts] = [before.split("/"), after.split("/")];
  const shared = parts.slice(parts.findLastIndex((part, index) => part !== old[index + old.length - parts.length]) + 1);
  return [shared.join("/"), after, before].filter(Boolean);
}
