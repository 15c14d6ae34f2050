import { anyOf } from "../../../core/abort.ts";
import { oneAtATime } from "../../../core/lazy.ts";
import type { Question } from "../../../core/session.ts";
import { oneLine, printable } from "../../../core/text.ts";
import type { Host } from "../host.ts";
import { wrapTextWithAnsi } from "../sdk.ts";

const [OTHER, DONE] = ["Something else…", "Done"];
const [NEXT_PAGE, FIRST_PAGE] = ["Show more…", "Show it from the start…"];
/** Lines taken by the dialog's frame and hints, the page number and its option, and Pi's footer. */
const CHROME_LINES = 14;

/** Pi cuts a tall dialog off at the bottom, choices and all, and Enter still takes the first. */
function pagesOf(title: string, optionCount: number): string[] {
  const { columns, rows } = process.stdout;
  const lines = wrapTextWithAnsi(title.replaceAll("\t", "   "), columns - 2);
  const height = Math.max(3, rows - optionCount - CHROME_LINES);
  const pages = Map.groupBy(lines, (_, index) => Math.floor(index / height));
  return [...pages].map(([index, page]) => `${page.join("\n")}\n(page ${index + 1} of ${pages.size})`);
}

/** Questions to the user, one at a time: Pi shows a single dialog, and an agent may ask several things at once. */
export class Dialogs {
  readonly #host: Host;
  readonly #inOrder = oneAtATime();

  constructor(host: Host) {
    this.#host = host;
  }

  get canAsk(): boolean {
    return this.#host.context()?.hasUI ?? false;
  }

  readonly choose = (title: string, options: string[], until?: AbortSignal): Promise<string | undefined> => {
    const signal = this.#closing(until);
    return this.#inOrder(() => this.#select(title, options, signal));
  };

  input(title: string, until?: AbortSignal): Promise<string | undefined> {
    const signal = this.#closing(until);
    return this.#inOrder(async () => this.#host.context()?.ui.input(title, undefined, { signal }));
  }

  async ask({ text, options, multiple }: Question, until: AbortSignal): Promise<string[] | undefined> {
    const title = printable(text);
    const labels = options.map(oneLine);
    const answers: string[] = [];
    do {
      const left = labels.filter((_, index) => !answers.includes(options[index] ?? ""));
      const choice =
        options.length > 0
          ? await this.choose(title, [...left, OTHER, ...(answers.length > 0 ? [DONE] : [])], until)
          : OTHER;
      if (choice === DONE) break;
      const answer = choice === OTHER ? await this.input(title, until) : options[labels.indexOf(choice ?? "")];
      if (!answer) return undefined;
      answers.push(answer);
    } while (multiple);
    return answers;
  }

  async #select(title: string, options: string[], signal: AbortSignal): Promise<string | undefined> {
    const ctx = this.#host.context();
    const pages = ctx?.mode === "tui" ? pagesOf(title, options.length) : [title];
    if (pages.length === 1) return ctx?.ui.select(title, options, { signal });
    for (let index = 0; ; index = (index + 1) % pages.length) {
      // Turning the page comes first, so that Enter alone decides nothing.
      const turn = index + 1 < pages.length ? NEXT_PAGE : FIRST_PAGE;
      const choice = await ctx?.ui.select(pages[index] ?? title, [turn, ...options], { signal });
      if (choice !== turn) return choice;
    }
  }

  /** A dialog closes by itself when the run that asked is stopped, or the agent that asked is gone. */
  #closing(until?: AbortSignal): AbortSignal {
    return anyOf(until, this.#host.context()?.signal);
  }
}
