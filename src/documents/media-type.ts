const MEDIA: { mimeType: string; start: RegExp; name: RegExp }[] = [
  { mimeType: "image/png", start: /^\x89PNG\r\n/, name: /\.png$/i },
  { mimeType: "image/jpeg", start: /^\xff\xd8\xff/, name: /\.jpe?g$/i },
  { mimeType: "image/gif", start: /^GIF8[79]a.{0,6}[^ -~\s]/s, name: /\.gif$/i },
  { mimeType: "image/webp", start: /^RIFF.{4}WEBP/s, name: /\.webp$/i },
  { mimeType: "image/heic", start: /^.{4}ftyphei[cx]/s, name: /\.heic$/i },
  { mimeType: "image/heif", start: /^.{4}ftypmif1/s, name: /\.heif$/i },
  { mimeType: "application/pdf", start: /^%PDF-/, name: /\.pdf$/i },
];

/** The type of an image or PDF that Gemini can read, by its first bytes. */
export function mediaTypeOf(bytes: Uint8Array): string | undefined {
  const head = String.fromCharCode(...bytes.subarray(0, 13));
  return MEDIA.find(({ start }) => start.test(head))?.mimeType;
}

/** Whether the first bytes are those of a ZIP archive or a compound file, one of which every Office file is. */
export const mayBeOfficeFile = (bytes: Uint8Array): boolean =>
  ["504b0304", "d0cf11e0"].includes(Buffer.from(bytes.subarray(0, 4)).toString("hex"));

export const mediaTypeNamedBy = (path: string): string | undefined =>
  MEDIA.find(({ name }) => name.test(path))?.mimeType;
