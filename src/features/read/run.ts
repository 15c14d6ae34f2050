import { setImmediate as nextTurn } from "node:timers/promises";
import type { Report } from "../../archive/report.ts";
import { AUTHOR_LABELS } from "../../citations/authors.ts";
import { ArgumentError, atMost, refuseUnused } from "../../core/arguments.ts";
import { digestOf } from "../../core/digest.ts";
import { decompressed } from "../../core/long-text.ts";
import { formatCount } from "../../core/numbers.ts";
import { clip, plural } from "../../core/text.ts";
import { WEEK_MS } from "../../core/time.ts";
import { archiveReport, reuseOrRun } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { toolsModel } from "../../toolbox/gemini.ts";
import { REQUEST_OPTIONS } from "../../toolbox/schema.ts";
import { webUrl } from "../../web/links.ts";
import { readPages } from "../../web/page.ts";
import { answerFrom, refuseTooLong } from "./answer.ts";
import { type Excerpt, excerptsOf } from "./excerpts.ts";
import { type Reading, readingsOf, reportOn } from "./readings.ts";
import { type Arguments, NAME } from "./schema.ts";

const MAX_ADDRESSES = 20;
const EXAMPLE = "https://example.com/page";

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

/** A page that does not fit ends with the call that continues it. */
async function asMarkdown(call: Call, entry: { tool: string; subject: string }, readings: Reading[]): Promise<Report> {
  const excerpts = await excerptsOf(readings, call);
  const isDocument = call.wantsWholeAnswer;
  const sectionOf = ({ reading: { ranking, title, page, text: source }, text }: Excerpt): string => {
    if (isDocument && readings.length === 1 && source.author === "page") return text;
    const date = page.outcome === "read" && page.published ? ` (published ${page.published})` : "";
    return `[${ranking}] ${title}${date}. ${AUTHOR_LABELS[source.author]}:\n\n${text}`;
  };
  const draft = { ...reportOn(readings), text: excerpts.map(sectionOf).join("\n\n"), isPlainText: true };
  const report = await archiveReport(call, entry, draft);
  const sections: string[] = [];
  for (const excerpt of excerpts) {
    sections.push(sectionOf(excerpt) + (await continuationOf(call, excerpt, report.stored?.responseId)));
  }
  return { ...report, text: sections.join("\n\n"), isDocument };
}

async function continuationOf(call: Call, { reading, end, left }: Excerpt, responseId?: string): Promise<string> {
  if (left === 0) return "";
  await nextTurn();
  // The cursor counts in the stored page, which has masks.
  const cursor = (await call.screen.mask(decompressed(reading.text.body).slice(0, end))).length;
  const next = { action: "get", responseId, sourceId: reading.id, cursor: String(cursor), limit: 20_000 };
  return `…\n\n${formatCount(left)} more characters: gemini_results ${JSON.stringify(next)}`;
}
