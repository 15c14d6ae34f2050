export const code = (text: unknown): string => `\`${text}\``;

/** As in "`a`, `b` or `c`". */
export const anyOf = (values: readonly unknown[]): string =>
  new Intl.ListFormat("en-GB", { type: "disjunction" }).format(values.map(code));

export const table = (heading: string[], rows: string[][]): string =>
  [heading, heading.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
