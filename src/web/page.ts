import { heldSecrets } from "../accounts/secrets.ts";
import { messageOf } from "../core/failure.ts";
import { unpacked } from "../core/long-text.ts";
import { oneLine } from "../core/text.ts";
import { withThread } from "../core/thread.ts";
import { ToolError } from "../core/tool-error.ts";
import type { Call } from "../toolbox/call.ts";
import type * as Contents from "./contents.ts";
import { type Download, download, FetchError } from "./fetch.ts";
import { withoutOrigin } from "./links.ts";
import { failureOf, type Page, type ReadPage } from "./outcome.ts";

/** Fetches the pages at once and converts each to Markdown, off Pi's thread. Rejects only when cancelled. */
export function readPages(call: Call, addresses: string[]): Promise<Page[]> {
  const secrets = heldSecrets(call.runtime);
  return withThread<typeof Contents, Page[]>(new URL("./contents.ts", import.meta.url), call.signal, (thread) => {
    const convert = async ({ url, isPublic, ...rest }: Download): Promise<Page> => {
      try {
        return { url, isPublic, ...(await thread.run("contentsOf", { url, ...rest }, secrets)) };
      } catch (error) {
        return { url, isPublic, outcome: "unreadable", reason: oneLine(messageOf(error)) };
      }
    };
    return Promise.all(addresses.map((address) => download(call, address).then(convert, notFetched)));
  });
}

function notFetched(error: unknown): Page {
  if (!(error instanceof FetchError)) throw error;
  return { ...error.location, outcome: "not fetched", reason: oneLine(error.message) };
}

/** A private page's links to its own site lose their host, which Google is not to learn. */
export const markdownForGemini = ({ markdown, url, isPublic }: ReadPage): string =>
  isPublic ? unpacked(markdown) : withoutOrigin(unpacked(markdown), url);

/** One page to send to Gemini, for a task that cannot go on without it. */
export async function readPage(call: Call, address: string): Promise<ReadPage & { markdown: string }> {
  const [page] = (await readPages(call, [address])) as [Page];
  if (page.outcome === "read") return { ...page, markdown: markdownForGemini(page) };
  throw new ToolError("GEMINI_FETCH_FAILED", "fetch", failureOf(page));
}
