import { compressed, decompressed, type LongText } from "../core/long-text.ts";
import type { Screened } from "../core/screened.ts";
import type { Screen } from "../workspace/screen/screen.ts";
import type { Report } from "./report.ts";

/** A report as it may be stored. Compressed pages are opened for the screen, and pictures are kept from it. */
export async function screenedReport(
  screen: Screen,
  { pages, sent, attachments, ...rest }: Report,
): Promise<Screened<Report>> {
  const report: Screened<Report> = await screen.mask(rest);
  const maskedPages: Record<string, LongText> = {};
  for (const [id, page] of Object.entries(pages ?? {})) {
    const text = decompressed(page);
    const masked = await screen.mask(text);
    maskedPages[id] = masked === text ? page : compressed(masked);
  }
  return {
    ...report,
    attachments,
    pages: pages && maskedPages,
    sent: sent && { ...sent, parts: await screen.maskParts(sent.parts) },
  };
}
