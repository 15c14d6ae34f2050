import type { Grounding } from "./events.ts";

const CODE_OR_MARKERS = /```.*?```|`[^`\n]*`|((?:\[\d+\])+)/gs;

/**
 * Takes an agent's `[n]` markers out of its text, and notes where each was. `listed` holds the sources by number.
 * Brackets in code, or with a number that is not listed, are text.
 */
export function liftMarkers(
  marked: string,
  listed: Map<number, Grounding["sources"][number]>,
  query: string,
): Grounding {
  const sources = [...listed.values()].filter(({ url }) => URL.canParse(url));
  const supports: Grounding["supports"] = [];
  let removed = 0;
  const text = marked.replace(CODE_OR_MARKERS, (match, markers: string | undefined, at: number) => {
    const named = markers?.match(/\d+/g)?.map((number) => listed.get(Number(number)));
    if (!named?.every((source) => source !== undefined)) return match;
    const positions = named.map((source) => sources.indexOf(source)).filter((position) => position >= 0);
    if (positions.length > 0) supports.push({ end: at - removed, sources: positions });
    removed += match.length;
    return "";
  });
  return { text, queries: [query], sources, supports };
}
