// The shell's `Ui`. Questions go to stderr, and are put only where a person is at the terminal.
import { once } from "node:events";
// biome-ignore lint/style/noRestrictedImports: it reads what a person types, and no JSON.
import { createInterface } from "node:readline";
import { unlessAborted } from "../../core/abort.ts";
import type { Ui } from "../../core/ui.ts";
import type { Display } from "./display.ts";
import { printNote } from "./terminal.ts";

/** Ctrl+D dismisses a question, and calls `onDismissed`. */
export function terminalUi(display: Display, signal: AbortSignal, onDismissed?: () => void): Ui {
  const unattended: Ui = {
    say: printNote,
    wait(message, work) {
      display.progress(message);
      return unlessAborted(work(signal), signal).finally(() => display.endProgress());
    },
  };
  if (!process.stdin.isTTY || !process.stderr.isTTY) return unattended;

  const ask = async (question: string, prompt: string, isSecret = false): Promise<string | undefined> => {
    display.endProgress();
    printNote(question);
    const answer = await readLine(prompt, isSecret, signal);
    if (answer === undefined) onDismissed?.();
    return answer;
  };
  return {
    ...unattended,
    async confirm(title, message, options) {
      const answer = await ask(`${title}\n${message}`, options?.isHarmless ? "[Y/n] " : "[y/N] ");
      if (answer === undefined) return undefined;
      return answer === "" ? Boolean(options?.isHarmless) : /^y(es)?$/i.test(answer);
    },
    async choose(title, options) {
      const list = options.map((option, index) => `  ${index + 1}. ${option}`);
      return options[Number(await ask([title, ...list].join("\n"), `Choose 1 to ${options.length}: `)) - 1];
    },
    input: (title, options) => ask(title, options?.isSecret ? "(hidden) > " : "> ", options?.isSecret),
    lendTerminal: (work) => work(),
  };
}

/** Stdin is read only for as long as this takes, so that a program that is run afterwards has it to itself. */
async function readLine(prompt: string, isSecret: boolean, signal: AbortSignal): Promise<string | undefined> {
  // With `terminal` and no output, nothing that is typed is shown, and Ctrl+C comes as an event.
  const lines = createInterface({ input: process.stdin, terminal: isSecret });
  lines.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
  process.stderr.write(prompt);
  try {
    const [line] = await unlessAborted(Promise.race([once(lines, "line"), once(lines, "close")]), signal);
    if (isSecret || line === undefined) process.stderr.write("\n");
    return line?.trim();
  } finally {
    lines.close();
  }
}
