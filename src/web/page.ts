import { heldSecrets } from "../accounts/secrets.ts";
import { messageOf } from "../core/failure.ts";
import { oneAtATime } from "../core/lazy.ts";
import { decompressed } from "../core/long-text.ts";
import { Redactor } from "../core/redactor.ts";
import { clip, oneLine } from "../core/text.ts";
import { ToolError } from "../core/tool-error.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type * as Contents from "./contents.ts";
import { type Download, download, FetchError } from "./fetch.ts";
import { fragmentOf, withoutOrigin } from "./links.ts";
import type { FetchOptions } from "./network.ts";
import { fetchFailureOf, type Page, type ReadPage, type Unreadable } from "./outcome.ts";

const MAX_ERROR_BODY_CHARS = 1000;

type ReadOptions = FetchOptions & { runtime: Runtime };

/** Fetches the pages at once and converts each to Markdown, off Pi's thread. Rejects only when cancelled. */
export function readPages(options: ReadOptions, addresses: string[]): Promise<Page[]> {
  const { runtime, signal } = options;
  const secrets = heldSecrets(runtime);
  const converter = runtime.converters.open<typeof Contents>("pages", { signal });
  // A second process would speed up only large pages, at twice the memory, and leave none for other calls.
  const inTurn = oneAtATime();
  const convert = ({ url, contentType, chunks }: Download, fragment: string) =>
    inTurn(() => converter.run("contentsOf", { url, contentType, chunks, fragment }, secrets)).catch(
      (error): Unreadable => {
        signal?.throwIfAborted();
        return { outcome: "unreadable", reason: oneLine(messageOf(error)) };
      },
    );
  const read = async (address: string, referrer?: Download): Promise<Page> => {
    const fetched = await download(options, address, undefined, referrer);
    const contents = await convert(fetched, fragmentOf(fetched.url) || fragmentOf(address));
    if (contents.outcome !== "moved") return { url: fetched.url, isPublic: fetched.isPublic, ...contents };
    return read(
      contents.address.includes("#") ? contents.address : contents.address + new URL(fetched.url).hash,
      fetched,
    );
  };
  return Promise.all(addresses.map((address) => read(address).catch((error) => notFetched(error, secrets))));
}

function notFetched(error: unknown, secrets: string[]): Page {
  if (!(error instanceof FetchError)) throw error;
  // Masked before it is cut, which could leave half of a key.
  const body = error.body && new Redactor(secrets).text(error.body).slice(0, 10 * MAX_ERROR_BODY_CHARS);
  const said = body ? ` It said: ${clip(oneLine(body), MAX_ERROR_BODY_CHARS)}` : "";
  return { ...error.location, outcome: "not fetched", reason: oneLine(error.message) + said };
}

/** A private page's links to its own site lose their host, which Google is not to learn. */
export const markdownForGemini = ({ markdown, url, isPublic }: ReadPage): string =>
  isPublic ? decompressed(markdown) : withoutOrigin(decompressed(markdown), url);

/** One page to send to Gemini, for a task that cannot go on without it. */
export async function readPage(options: ReadOptions, address: string): Promise<ReadPage & { markdown: string }> {
  const [page] = (await readPages(options, [address])) as [Page];
  if (page.outcome === "read") return { ...page, markdown: markdownForGemini(page) };
  throw new ToolError("GEMINI_FETCH_FAILED", "fetch", fetchFailureOf(page));
}
