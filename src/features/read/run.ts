import { setImmediate as nextTurn } from "node:timers/promises";
import type { Report } from "../../archive/report.ts";
import { AUTHOR_LABELS } from "../../citations/authors.ts";
import { ArgumentError, atMost, formatCount, refuseUnused } from "../../core/arguments.ts";
import { digestOf } from "../../core/digest.ts";
import { lengthOf, unpacked } from "../../core/long-text.ts";
import { clip, plural } from "../../core/text.ts";
import { WEEK_MS } from "../../core/time.ts";
import { archiveReport, reuseOrRun } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { toolsModel } from "../../toolbox/gemini.ts";
import { withinOutputLimit } from "../../toolbox/output-limit.ts";
import { REQUEST_OPTIONS } from "../../toolbox/schema.ts";
import { webUrl } from "../../web/links.ts";
import { readPages } from "../../web/page.ts";
import { answerFrom, refuseTooLong } from "./answer.ts";
import { type Reading, readingsOf, reportOn } from "./readings.ts";
import { type Arguments, NAME } from "./schema.ts";

const MAX_ADDRESSES = 20;
const EXAMPLE = "https://example.com/page";
/** The rest of the output limit is for headings, and for the calls that read on. */
const SHARE_FOR_PAGES = 0.8;

export async function read(call: Call, args: Arguments): Promise<Report> {
  const addresses = addressesOf(args.urls);
  const question = args.question?.trim();
  if (!question) refuseUnused(args, REQUEST_OPTIONS, "without a question", { urls: [EXAMPLE] });
  const entry = { tool: NAME, subject: [question, ...addresses].filter(Boolean).join(" ") };
  call.progress(`Fetching ${plural(addresses.length, "page")}`);
  const pages = await readPages(call, addresses);
  if (!question) return asMarkdown(call, entry, await readingsOf(call, addresses, pages));

  refuseTooLong(pages);
  // The pages are always fetched again, so an answer is reused only while they say the same.
  const input = [question, addresses, digestOf(pages)];
  const request = { ...entry, options: [toolsModel(call.settings)], input, cacheMs: WEEK_MS, flags: args };
  return reuseOrRun(call, request, async () =>
    answerFrom(call, await readingsOf(call, addresses, pages, question), question),
  );
}

function addressesOf(urls: string[]): string[] {
  if (urls.length === 0) throw new ArgumentError("urls", "needs at least one address", { urls: [EXAMPLE] });
  return atMost("urls", urls, MAX_ADDRESSES, EXAMPLE).map((written) => {
    const url = webUrl(written);
    if (url) return url.href;
    const rule = `must be http or https addresses, not ${JSON.stringify(clip(written, 100))}. gemini_analyze reads files`;
    throw new ArgumentError("urls", rule, { urls: [EXAMPLE] });
  });
}

/** Each page gets an equal share of the output. One that is longer ends with the call that continues it. */
async function asMarkdown(call: Call, entry: { tool: string; subject: string }, readings: Reading[]): Promise<Report> {
  const share = SHARE_FOR_PAGES / readings.filter(({ text }) => text).length;
  const sections: { text: string; sourceId: string; shown: number; left: number }[] = [];
  for (const { id, ranking, title, text } of readings) {
    if (!text) continue;
    const start = call.wantsWholeAnswer ? unpacked(text.body) : withinOutputLimit(unpacked(text.body), share);
    const section = `[${ranking}] ${title}. ${AUTHOR_LABELS[text.author]}:\n\n${start}`;
    const left = lengthOf(text.body) - start.length;
    // The cursor counts in the stored page, which has masks.
    const shown = left > 0 ? (await call.screen.mask(start)).length : start.length;
    sections.push({ text: section, sourceId: id, shown, left });
    await nextTurn();
  }
  const stored = { ...reportOn(readings), text: sections.map(({ text }) => text).join("\n\n"), isPlainText: true };
  const report = await archiveReport(call, entry, stored);
  const continued = sections.map(({ text, sourceId, shown, left }) => {
    const next = {
      action: "get",
      responseId: report.stored?.responseId,
      sourceId,
      cursor: String(shown),
      limit: 20_000,
    };
    return left > 0 ? `${text}…\n\n${formatCount(left)} more characters: gemini_results ${JSON.stringify(next)}` : text;
  });
  return { ...report, text: continued.join("\n\n") };
}
