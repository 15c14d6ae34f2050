/** The command line is wrong, and nothing was done. */
export class UsageError extends Error {}

/** The words in lower case. One too many is refused, since it may have been meant to change what happens. */
export function keywords(words: string[], most: number, advice = ""): string[] {
  if (words.length <= most) return words.map((word) => word.toLowerCase());
  throw new UsageError(`Nothing was done: "${words[most]}" is one word too many. ${advice}`.trimEnd());
}
