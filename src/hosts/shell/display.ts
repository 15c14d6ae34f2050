// What a person sees while a command works: a line of progress, or the answer as it is written.
import { formatDuration } from "../../core/text.ts";
import { clearProgress, print, printNote, showProgress } from "./terminal.ts";

const TICK_MS = 1000;
const BROKE_OFF = "[The answer above broke off. Disregard it.]";

export class Display {
  readonly #startedAt = Date.now();
  #clock?: NodeJS.Timeout;
  /** The text of the answer that is on the screen. */
  #streamed = "";
  /** A note would land in the middle of that text, so it waits for its end. */
  readonly #heldNotes: string[] = [];

  /** The line stays, with the time that has passed, until something else is shown. */
  progress(line: string): void {
    if (this.#streamed) return;
    const draw = (): void => {
      const elapsedMs = Date.now() - this.#startedAt;
      showProgress(elapsedMs < TICK_MS ? line : `${formatDuration(elapsedMs)} · ${line}`);
    };
    clearInterval(this.#clock);
    this.#clock = setInterval(draw, TICK_MS).unref();
    draw();
  }

  endProgress(): void {
    if (!this.#clock) return;
    clearInterval(this.#clock);
    this.#clock = undefined;
    clearProgress();
  }

  note(text: string): void {
    if (this.#streamed) this.#heldNotes.push(text);
    else printNote(text);
  }

  /** `text` must be safe to print. */
  stream(text: string): void {
    this.endProgress();
    this.#streamed += text;
    process.stdout.write(text);
  }

  /** Marks what has been streamed as no answer. It cannot be erased, since it may have scrolled away. */
  retract(): void {
    if (this.#streamed) this.#endStream(`\n${BROKE_OFF}\n`);
  }

  /** Completes what has been streamed, if that is how `answer` starts. Returns whether the answer is now shown. */
  finish(answer: string): boolean {
    this.endProgress();
    const isBegun = this.#streamed !== "" && answer.startsWith(this.#streamed);
    if (isBegun) this.#endStream(answer.slice(this.#streamed.length));
    else this.retract();
    return isBegun;
  }

  #endStream(lastWords: string): void {
    print(lastWords);
    this.#streamed = "";
    for (const note of this.#heldNotes.splice(0)) printNote(note);
  }
}
