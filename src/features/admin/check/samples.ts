// The small files that the checks send.
import { stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Content } from "../../../core/events.ts";
import type { MediaFile } from "../../../core/media.ts";

/** 64 by 64 pixels. */
export const RED_SQUARE: Content = {
  type: "image",
  mimeType: "image/png",
  data: "iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQMAAACQp+OdAAAAA1BMVEX/AAAZ4gk3AAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC",
};

/** A one-page PDF with a line of text, which must hold no bracket or backslash. */
export function pdfOf(text: string): Buffer {
  const stream = `BT /F1 12 Tf 72 720 Td (${text}) Tj ET`;
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
    "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
    `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
  ];
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  return Buffer.from(
    `${body}${table}trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF\n`,
  );
}

const SAMPLES_PER_SECOND = 48_000;
const TONE_HERTZ = 480;

/** Writes a WAV file of a steady tone into `folder`. One second is 96,000 bytes. */
export async function writeTone(folder: string, seconds: number): Promise<MediaFile> {
  const cycle = Buffer.alloc((SAMPLES_PER_SECOND / TONE_HERTZ) * 2);
  for (let offset = 0; offset < cycle.length; offset += 2) {
    cycle.writeInt16LE(Math.round(10_000 * Math.sin((2 * Math.PI * offset) / cycle.length)), offset);
  }
  const samples = Buffer.alloc(seconds * SAMPLES_PER_SECOND * 2, cycle);
  const field = (value: number, bytes: number): Buffer => {
    const buffer = Buffer.alloc(bytes);
    buffer.writeUIntLE(value, 0, bytes);
    return buffer;
  };
  const chunk = (name: string, ...body: Buffer[]): Buffer => {
    const data = Buffer.concat(body);
    return Buffer.concat([Buffer.from(name), field(data.length, 4), data]);
  };
  const [pcm, channels, bytesPerSample, bitsPerSample] = [field(1, 2), field(1, 2), field(2, 2), field(16, 2)];
  const rates = [field(SAMPLES_PER_SECOND, 4), field(SAMPLES_PER_SECOND * 2, 4)];
  const format = chunk("fmt ", pcm, channels, ...rates, bytesPerSample, bitsPerSample);
  const path = join(folder, "sound.wav");
  await writeFile(path, chunk("RIFF", Buffer.from("WAVE"), format, chunk("data", samples)));
  const { size: sizeBytes, mtimeMs: modifiedMs } = await stat(path);
  return { type: "media-file", path, mimeType: "audio/wav", sizeBytes, modifiedMs };
}
