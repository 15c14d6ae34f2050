// The part of each page that a result shows.
import { setImmediate as nextTurn } from "node:timers/promises";
import { decompressed, lengthOf } from "../../core/long-text.ts";
import type { Call } from "../../toolbox/call.ts";
import { shareOfBytes, shareOfOutput, withinOutputLimit } from "../../toolbox/output-limit.ts";
import type { Reading } from "./readings.ts";

/** The rest of the output limit is for headings, and for the calls that read on. */
const SHARE_FOR_PAGES = 0.8;
/** A host's own cap must also hold the list of sources. */
const SHARE_OF_CAP = 0.65;

export interface Excerpt {
  reading: Required<Pick<Reading, "text">> & Reading;
  text: string;
  /** Where it ends in its page, and how many characters follow. */
  end: number;
  left: number;
}

/** Each starts at its address's section. Unless they are to be whole, they share one answer's worth of output. */
export async function excerptsOf(readings: Reading[], call: Call): Promise<Excerpt[]> {
  const { wantsWholeAnswer: areWhole, maxResultBytes = Infinity } = call;
  const openings: { reading: Excerpt["reading"]; start: number; text: string }[] = [];
  for (const { text, ...reading } of readings) {
    if (!text) continue;
    const start = (reading.page.outcome === "read" && reading.page.sectionStart) || 0;
    const rest = decompressed(text.body).slice(start);
    openings.push({ reading: { ...reading, text }, start, text: areWhole ? rest : withinOutputLimit(rest) });
    await nextTurn();
  }
  const needs = openings.map(({ text }) => (areWhole ? 0 : shareOfOutput(text)));
  const largest = largestShare(needs, Math.min(SHARE_FOR_PAGES, shareOfBytes(SHARE_OF_CAP * maxResultBytes)));
  return openings.map(({ reading, start, text: opening }, index) => {
    const text = (needs[index] ?? 0) <= largest ? opening : withinOutputLimit(opening, largest);
    const end = start + text.length;
    return { reading, text, end, left: lengthOf(reading.text.body) - end };
  });
}

/** Short pages get all that they need, and the others divide what is left equally. */
function largestShare(needs: number[], total: number): number {
  let room = total;
  for (const [index, need] of needs.toSorted((a, b) => a - b).entries()) {
    const equalShare = room / (needs.length - index);
    if (need > equalShare) return equalShare;
    room -= need;
  }
  return total;
}
