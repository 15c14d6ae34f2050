// A Deep Research report comes with markers such as `[cite: 5, 7]` and a numbered list of sources in its text. Its
// annotations span the markers and have no titles. These make it the same plain grounding as any search's.
import type { Grounding } from "../../core/events.ts";

const MARKER = / ?\[cite: ?(\d+(?:, ?\d+)*)\]/g;
const HEADING = "**Sources:**";
const ENTRY = /^(\d+)\. \[(.*)\]\((https?:\/\/\S+)\)$/;

type Source = Grounding["sources"][number];

/** The sources that the text ends with, by number, and where that list starts. */
function listIn(text: string): { start: number; entries: [number, Source][] } {
  const start = text.lastIndexOf(HEADING);
  const lines = start < 0 ? [] : text.slice(start + HEADING.length).split("\n");
  const entries = lines.flatMap((line): [number, Source][] => {
    const [, number, title = "", url] = ENTRY.exec(line.trim()) ?? [];
    return url ? [[Number(number), { url, title }]] : [];
  });
  const isList = entries.length > 0 && entries.length === lines.filter((line) => line.trim()).length;
  return isList ? { start, entries } : { start: text.length, entries: [] };
}

/** Takes the markers and the list out of a report's parts, and keeps what they say as supports and sources. */
export function withoutOwnCitations(parts: Grounding[]): Grounding[] {
  const listed = new Map(parts.flatMap(({ text }) => listIn(text).entries));
  return parts.map((part) => withoutMarkers(part, listed));
}

function withoutMarkers(part: Grounding, listed: Map<number, Source>): Grounding {
  const body = part.text.slice(0, listIn(part.text).start);
  const titles = new Map([...listed.values()].map(({ url, title }) => [url, title]));
  const annotated = part.sources.map(({ url, title }) => ({ url, title: title || (titles.get(url) ?? "") }));
  const positions = new Map([...listed.keys()].map((number, index) => [number, annotated.length + index]));
  const markers = [...body.matchAll(MARKER)].map(({ index: start, 0: written, 1: numbers = "" }) => ({
    start,
    end: start + written.length,
    sources: numbers.split(",").flatMap((number) => positions.get(Number(number)) ?? []),
  }));
  const removedBefore = (offset: number): number =>
    markers.reduce((sum, { start, end }) => sum + Math.max(0, Math.min(end, offset) - start), 0);
  // The markers go first, since only they have their sources in the report's order.
  const supports = [...markers, ...part.supports]
    .filter(({ end, sources }) => end <= body.length && sources.length > 0)
    .map(({ end, sources }) => ({ end: end - removedBefore(end), sources }));
  return { ...part, text: body.replace(MARKER, ""), sources: [...annotated, ...listed.values()], supports };
}
