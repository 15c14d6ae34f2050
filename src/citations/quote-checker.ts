import type { Converter, Converters } from "../runtime/processes/converters.ts";
import type * as Quotes from "./quotes.ts";

export type QuoteChecker = Converter<typeof Quotes>;

export const openQuoteChecker = (converters: Converters, signal: AbortSignal | undefined): QuoteChecker =>
  converters.open("quotes", { signal });
