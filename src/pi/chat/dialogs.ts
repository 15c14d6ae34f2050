import { anyOf } from "../../core/abort.ts";
import type { Question } from "../../core/agent.ts";
import { oneAtATime } from "../../core/lazy.ts";
import { oneLine, printable } from "../../core/text.ts";
import type { Host } from "../host.ts";

const [OTHER, DONE] = ["Something else…", "Done"];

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
    return this.#inOrder(async () => this.#host.context()?.ui.select(title, options, { signal }));
  };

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
      const answer = choice === OTHER ? await this.#input(title, until) : options[labels.indexOf(choice ?? "")];
      if (!answer) return undefined;
      answers.push(answer);
    } while (multiple);
    return answers;
  }

  /** A dialog closes by itself when the run that asked is stopped, or the agent that asked is gone. */
  #closing(until?: AbortSignal): AbortSignal {
    return anyOf(until, this.#host.context()?.signal);
  }

  #input(title: string, until: AbortSignal): Promise<string | undefined> {
    const signal = this.#closing(until);
    return this.#inOrder(async () => this.#host.context()?.ui.input(title, undefined, { signal }));
  }
}
