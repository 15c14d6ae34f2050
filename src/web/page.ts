import { heldSecrets } from "../accounts/secrets.ts";
import { messageOf } from "../core/failure.ts";
import { unpacked } from "../core/long-text.ts";
import { oneLine } from "../core/text.ts";
import { ToolError } from "../core/tool-error.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type * as Contents from "./contents.ts";
import { type Download, download, FetchError } from "./fetch.ts";
import { withoutOrigin } from "./links.ts";
import type { FetchOptions } from "./network.ts";
import { failureOf, type Page, type ReadPage } from "./outcome.ts";

type ReadOptions = FetchOptions & { runtime: Runtime };

/** Fetches the pages at once and converts each to Markdown, off Pi's thread. Rejects only when cancelled. */
export function readPages(options: ReadOptions, addresses: string[]): Promise<Page[]> {
  const { runtime, signal } = options;
  const secrets = heldSecrets(runtime);
  const converter = runtime.converters.open<typeof Contents>("pages", { signal });
  const convert = async ({ url, isPublic, ...rest }: Download): Promise<Page> => {
    try {
      return { url, isPublic, ...(await converter.run("contentsOf", { url, ...rest }, secrets)) };
    } catch (error) {
      signal?.throwIfAborted();
      return { url, isPublic, outcome: "unreadable", reason: oneLine(messageOf(error)) };
    }
  };
  return Promise.all(addresses.map((address) => download(options, address).then(convert, notFetched)));
}

function notFetched(error: unknown): Page {
  if (!(error instanceof FetchError)) throw error;
  return { ...error.location, outcome: "not fetched", reason: oneLine(error.message) };
}

/** A private page's links to its own site lose their host, which Google is not to learn. */
export const markdownForGemini = ({ markdown, url, isPublic }: ReadPage): string =>
  isPublic ? unpacked(markdown) : withoutOrigin(unpacked(markdown), url);

/** One page to send to Gemini, for a task that cannot go on without it. */
export async function readPage(options: ReadOptions, address: string): Promise<ReadPage & { markdown: string }> {
  const [page] = (await readPages(options, [address])) as [Page];
  if (page.outcome === "read") return { ...page, markdown: markdownForGemini(page) };
  throw new ToolError("GEMINI_FETCH_FAILED", "fetch", failureOf(page));
}
