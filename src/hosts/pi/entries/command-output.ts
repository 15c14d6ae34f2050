// Pi's TUI draws a notice in place of the one before it, so a command's answer is drawn as an entry.
import { randomUUID } from "node:crypto";
import { printable } from "../../../core/text.ts";
import { type ExtensionAPI, Text } from "../sdk.ts";

const OUTPUT = "gemini-command-output";

/** Returns the function that shows an answer. Its text stays out of the session's file, and so ends with this Pi. */
export function registerCommandOutput(pi: ExtensionAPI): (answer: string) => void {
  const answers = new Map<string | undefined, string>();
  pi.registerEntryRenderer<{ id: string }>(OUTPUT, ({ data }, _options, theme) => {
    const answer = answers.get(data?.id);
    return answer === undefined ? undefined : new Text(theme.fg("dim", answer), 1, 0);
  });
  return (answer) => {
    const id = randomUUID();
    answers.set(id, printable(answer));
    pi.appendEntry(OUTPUT, { version: 1, id });
  };
}
