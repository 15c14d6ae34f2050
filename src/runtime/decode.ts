// Where the bytes of a file, a diff, a pipe or a page become text.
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
/**
 * What jschardet may choose from, and each one's name for `TextDecoder`. Given more of the Latin code pages, it reads
 * the £ of a short Western file as Ł, and given UTF-16, it takes one stray NUL for that.
 */
const CANDIDATES: Record<string, string> = {
  ascii: "UTF-8",
  "utf-8": "UTF-8",
  cp1252: "windows-1252",
  cp1251: "windows-1251",
  cp932: "Shift_JIS",
  cp949: "EUC-KR",
  gb18030: "gb18030",
};

/** It is undefined for binary data. */
export async function decodeText(bytes: Uint8Array, declared: Declared = {}): Promise<Decoded | undefined> {
  const named = declaredEncoding(bytes, declared);
  const encoding = named || (await guessedEncoding(bytes));
  const text = decodeAs(encoding ?? "UTF-8", bytes);
  const hasGaps = text.includes("\ufffd");
  if (text.includes("\0") || (hasGaps && !encoding)) return undefined;
  if (!named && encoding && encoding !== "UTF-8") {
    return { text, note: `Read as ${encoding}, which is a guess, since no encoding is named.` };
  }
  return { text, note: hasGaps ? `Some bytes are not valid ${encoding}, and are shown as \ufffd.` : undefined };
}

/** With no guess, as for a file of rules. It is undefined unless every byte was read. */
export function decodeExactly(bytes: Uint8Array): string | undefined {
  const text = decodeAs(declaredEncoding(bytes, {}) || "UTF-8", bytes);
  return text.includes("\0") || text.includes("\ufffd") ? undefined : text;
}

/** By the byte order mark, the header, or the text's own declaration, as in a browser. It is empty if there is none. */
const declaredEncoding = (bytes: Uint8Array, { charset, isHtml }: Declared): string =>
  sniffEncoding(bytes, {
    transportLayerEncodingLabel: charset,
    defaultEncoding: "",
    ...(isHtml ? { maxPrescanBytes: MAX_BYTES_BEFORE_META_TAG } : { xml: true }),
  });

async function guessedEncoding(bytes: Uint8Array): Promise<string | undefined> {
  const { chardet } = await import("jschardet");
  const options = { includeEncodings: Object.keys(CANDIDATES), maxBytes: bytes.length || 1, compatNames: false };
  return CANDIDATES[chardet.detect(bytes, options).encoding ?? ""];
}

function decodeAs(encoding: string, bytes: Uint8Array): string {
  const decoder = new TextDecoder(encoding);
  // Without `stream`, some releases of Node 22 read windows-1252 as Latin-1, and so lose € and curly quotes.
  return (decoder.decode(bytes, { stream: true }) + decoder.decode()).replace(/\r\n?/g, "\n");
}
