import { type Thread, withThread } from "../core/thread.ts";
import type { Call } from "../toolbox/call.ts";
import type * as Quotes from "./quotes.ts";

export type QuotesThread = Thread<typeof Quotes>;

export const withQuotes = <T>({ signal }: Call, work: (thread: QuotesThread) => Promise<T>): Promise<T> =>
  withThread(new URL("./quotes.ts", import.meta.url), signal, work);
