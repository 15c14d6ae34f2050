// Where the bytes of a file, a diff, a pipe or a page become text.
import { isUtf8 } from "node:buffer";
import sniffEncoding from "html-encoding-sniffer";

export interface Decoded {
  /** With plain line ends. */
  text: string;
  /** What was guessed or lost. */
  note?: string;
}

/** What a server said of the bytes. */
interface Declared {
  charset?: string;
  isHtml?: boolean;
}

const MAX_BYTES_BEFORE_META_TAG = 64 * 1024;
/** From the first byte that is not ASCII. The guess takes about 1 ms for each KiB. */
const MAX_BYTES_GUESSED_FROM = 32 * 1024;

/** It is undefined for binary data. */
export async function decodeText(bytes: Uint8Array, declared: Declared = {}): Promise<Decoded | undefined> {
  const known = knownEncoding(bytes, declared);
  const encoding = known || (await guessedEncoding(bytes));
  if (!encoding) return undefined;
  const text = withPlainLineEnds(decodeAs(encoding, bytes));
  if (text.includes("\0")) return undefined;
  if (!known && encoding !== "UTF-8")
    return { text, note: `Read as ${encoding}, which is a guess, since no encoding is named.` };
  return text.includes("\ufffd")
    ? { text, note: `Some bytes are not valid ${encoding}, and are shown as \ufffd.` }
    : { text };
}

/** With no guess, and with its own line ends, as for a file that is saved again. Undefined unless every byte was read. */
export function decodeVerbatim(bytes: Uint8Array): string | undefined {
  const text = decodeAs(knownEncoding(bytes, {}) || "UTF-8", bytes);
  return text.includes("\0") || text.includes("\ufffd") ? undefined : text;
}

/** The same with plain line ends, as for a file of rules. */
export function decodeExactly(bytes: Uint8Array): string | undefined {
  const text = decodeVerbatim(bytes);
  return text && withPlainLineEnds(text);
}

/** By the byte order mark, the header or the text's own declaration, as in a browser, or else UTF-8. It can be empty. */
const knownEncoding = (bytes: Uint8Array, { charset, isHtml }: Declared): string =>
  sniffEncoding(bytes, {
    transportLayerEncodingLabel: charset,
    defaultEncoding: isUtf8(bytes) ? "UTF-8" : "",
    ...(isHtml ? { maxPrescanBytes: MAX_BYTES_BEFORE_META_TAG } : { xml: true }),
  });

async function guessedEncoding(bytes: Uint8Array): Promise<string | undefined> {
  // As in git, a NUL marks binary data.
  if (bytes.includes(0)) return undefined;
  const { EncodingDetector } = await import("chardetng-wasm/dist/chardetng_wasm.js");
  const detector = EncodingDetector.new();
  detector.feed(bytes.subarray(0, bytes.findIndex((byte) => byte > 127) + MAX_BYTES_GUESSED_FROM));
  const encoding = detector.guess(usersCountry(), true);
  detector.free();
  return encoding;
}

/** chardetng's hint, as a country's domain. The same bytes are "£5" in Britain and "Ł5" in Poland. */
const usersCountry = (): string =>
  new Intl.Locale(Intl.DateTimeFormat().resolvedOptions().locale)
    .maximize()
    .region?.match(/^[A-Z]{2}$/)?.[0]
    .toLowerCase() ?? "us";

function decodeAs(encoding: string, bytes: Uint8Array): string {
  const decoder = new TextDecoder(encoding);
  // Without `stream`, some releases of Node 22 read windows-1252 as Latin-1, and so lose € and curly quotes.
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}

const withPlainLineEnds = (text: string): string => text.replace(/\r\n?/g, "\n");
