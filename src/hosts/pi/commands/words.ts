/** Quotes group words. A backslash is an ordinary character, as in a Windows path. */
export const wordsOf = (args: string): string[] =>
  [...args.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(([word, double, single]) => double ?? single ?? word);
