// Matches the globs that a model writes. Glob libraries compile to a regular expression, on which a glob such as
// `*?*?*?*?*?*?x` backtracks for minutes. Here the time is at most the glob's length times the path's.

const MAX_GLOB_CHARS = 300;
const MAX_ALTERNATIVES = 32;

/**
 * Takes `*`, `?`, `**` and `{a,b}`; brackets are text, as in `app/[id]`. A folder stands for all that it holds, and a
 * glob with no `/` matches at any depth. Returns nothing for a glob that is too long.
 */
export function globMatcher(glob: string): ((path: string) => boolean) | undefined {
  const alternatives = glob.length > MAX_GLOB_CHARS ? undefined : expanded(glob.normalize());
  const patterns = alternatives?.map((alternative) => {
    const names = alternative.split("/").filter((name) => name !== "" && name !== ".");
    return [...(alternative.includes("/") ? [] : ["**"]), ...names, "**"];
  });
  if (!patterns) return undefined;
  return (path) => {
    const names = path.normalize().split("/");
    return patterns.some((pattern) => matches(pattern, names, "**", matchesName));
  };
}

const matchesName = (pattern: string, name: string): boolean =>
  matches(pattern, name, "*", (wanted, character) => wanted === "?" || wanted === character);

/** On a mismatch only the latest star takes one item more, since it can take whatever an earlier one could. */
function matches(
  pattern: ArrayLike<string>,
  items: ArrayLike<string>,
  star: string,
  fits: (wanted: string, item: string) => boolean,
): boolean {
  let [patternAt, itemAt] = [0, 0];
  let retry: [patternAt: number, itemAt: number] | undefined;
  while (itemAt < items.length) {
    const wanted = pattern[patternAt];
    if (wanted === star) retry = [++patternAt, itemAt];
    else if (wanted !== undefined && fits(wanted, items[itemAt] ?? ""))
      [patternAt, itemAt] = [patternAt + 1, itemAt + 1];
    else if (retry) [patternAt, itemAt] = [retry[0], ++retry[1]];
    else return false;
  }
  while (pattern[patternAt] === star) patternAt++;
  return patternAt === pattern.length;
}

function expanded(glob: string): string[] | undefined {
  const [done, waiting] = [[] as string[], [glob]];
  for (let next = waiting.pop(); next !== undefined; next = waiting.pop()) {
    const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(next) ?? [];
    if (choices === undefined) done.push(next);
    else waiting.push(...choices.split(",").map((choice) => `${before}${choice}${after}`));
    if (done.length + waiting.length > MAX_ALTERNATIVES) return undefined;
  }
  return done;
}
