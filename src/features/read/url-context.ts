// Has Google fetch a page that we could not read. What comes back is Gemini's account of the page, never its own text.
import { messageOf } from "../../core/failure.ts";
import { clip, oneLine, printable } from "../../core/text.ts";
import type { Answer, Retrieval } from "../../core/tool-request.ts";
import type { Call } from "../../toolbox/call.ts";
import { promptOf, toolsModel } from "../../toolbox/gemini.ts";
import { normalizedUrl } from "../../web/links.ts";
import type { Page } from "../../web/outcome.ts";

/** The site itself says that there is no such page. */
const GONE = [404, 410];

const FAILURES: Record<Exclude<Retrieval["status"], "success">, string> = {
  error: "Google could not retrieve it either.",
  paywall: "Google met a paywall.",
  unsafe: "Google refused it as unsafe.",
};

/** What Google made of a page: Gemini's `account` of it, or why there is none. */
export type Fallback = { account: string; answer: Answer } | { failure: string };

/** Returns nothing where Google need not, or must not, be asked. Rejects only when cancelled. */
export async function askGoogle(
  call: Call,
  address: string,
  page: Page,
  question?: string,
): Promise<Fallback | undefined> {
  if (page.outcome === "read" || !page.isPublic || GONE.includes(page.status ?? 0)) return undefined;
  if (!call.settings.fetchUrlContext || (await call.screen.mask(address)) !== address) return undefined;
  call.progress(`Asking Google to read ${address}`);
  const prompt = promptOf(
    `Retrieve this page, and use nothing else: ${address}`,
    question
      ? `Report all that it says on this question, with its key sentences in double quotes: ${question}`
      : "Give a full account of it in Markdown, keeping its headings, figures, tables and code.",
  );
  try {
    const content = [{ type: "text" as const, text: prompt }];
    const answer = await call.run({ kind: "answer", needsUrlContext: true, content, model: toolsModel(call.settings) });
    // After a failed fetch the model still answers, from memory or from another page that it tried.
    const own = answer.retrievals?.filter(({ url }) => normalizedUrl(url) === normalizedUrl(address)) ?? [];
    const status = own.find(({ status }) => status === "success")?.status ?? own[0]?.status ?? "error";
    if (status !== "success") return { failure: FAILURES[status] };
    const account = printable(answer.text).trim();
    return account ? { account, answer } : { failure: "Google retrieved it, but Gemini wrote nothing." };
  } catch (error) {
    call.signal?.throwIfAborted();
    return { failure: `Google's URL context could not be used. ${clip(oneLine(messageOf(error)), 400)}` };
  }
}
