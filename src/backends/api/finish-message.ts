// On the Gemini API, @google/genai 3.6.1 drops `finishMessage`, which is Google's sentence on why it stopped.
import { jsonIn } from "../../core/json.ts";

/** The last event can be split between pieces of the body. */
const PIECES_KEPT = 4;
const FINISH_MESSAGE = /"finishMessage":\s*("(?:[^"\\]|\\.){0,2000}")/;

/** Keeps the end of a reply as it passes on to Google's client. */
export class FinishMessageReader {
  #pieces: Uint8Array[] = [];

  watch(response: Response): Response {
    if (!response.ok || !response.body) return response;
    const keepEnd = new TransformStream<Uint8Array, Uint8Array>({
      transform: (piece, controller) => {
        this.#pieces = [...this.#pieces, piece].slice(-PIECES_KEPT);
        controller.enqueue(piece);
      },
    });
    return new Response(response.body.pipeThrough(keepEnd), response);
  }

  read(): string | undefined {
    const [, quoted] = FINISH_MESSAGE.exec(Buffer.concat(this.#pieces).toString()) ?? [];
    return quoted && (jsonIn(quoted) as string | undefined);
  }
}
