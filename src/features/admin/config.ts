import type { Runtime } from "../../runtime/runtime.ts";
import { SETTINGS } from "../../settings/schema.ts";
import type { Admin, CommandOutput } from "./admin.ts";
import { ASSIGNABLE, assign, findSetting, requireNoKey, shownValue } from "./assign.ts";
import { keywords, UsageError } from "./words.ts";

const afterFirstWord = (line: string): string => line.replace(/^\S+\s*/, "");
/** As it was typed, so that an error can quote it. */
const onlyKey = (words: string[]): string | undefined => keywords(words, 1)[0] && words[0];

export async function runConfig(
  admin: Admin,
  [verb = "get", ...words]: string[],
  line: string,
): Promise<CommandOutput | string> {
  switch (verb.toLowerCase()) {
    case "get":
      return get(admin.runtime, words);
    case "set":
      return runSet(admin, words, afterFirstWord(line));
    case "unset":
      return runUnset(admin, words);
    default:
      throw new UsageError(`There is no action "${verb}".`);
  }
}

/** One setting's value alone, or every setting with its key. */
function get(runtime: Runtime, words: string[]): CommandOutput {
  const key = onlyKey(words);
  const { current, path } = runtime.settings;
  const names = key === undefined ? ASSIGNABLE : [findSetting(runtime, key)];
  const values = names.map((name) => [SETTINGS[name].key, shownValue(name, current)]);
  const lines =
    key === undefined
      ? [`Settings: ${path}`, ...values.map((pair) => pair.join(": "))]
      : values.map(([, value]) => value);
  return { text: lines.join("\n"), data: Object.fromEntries(values) };
}

export function runSet(admin: Admin, [key = "", ...words]: string[], line: string): Promise<string> {
  if (words.length === 0) throw new UsageError("Give a key and a value, such as: chat.tools native.");
  const name = findSetting(admin.runtime, key);
  const written = afterFirstWord(line);
  if (written.startsWith("[")) return assign(admin, name, written);
  if (words.length === 1) return assign(admin, name, words[0]);
  const hasLooseSpace = words.some(
    (word, index) => index > 0 && !`${words[index - 1]?.at(-1)}${word[0]}`.includes(","),
  );
  if (hasLooseSpace && name !== "args") {
    throw new UsageError(
      "Nothing was saved. Put a value with spaces in quotes, and commas between the items of a list.",
    );
  }
  return assign(admin, name, written);
}

export const runUnset = (admin: Admin, words: string[]): Promise<string> =>
  assign(admin, findSetting(admin.runtime, onlyKey(words) ?? ""), undefined);

export async function setProgram(runtime: Runtime, words: string[]): Promise<string> {
  const [program, ...args] = words.join().toLowerCase() === "status" ? [] : words;
  requireNoKey(args);
  if (program) await runtime.settings.save({ command: program, args: args.length > 0 ? args : undefined });
  const { command, args: saved } = runtime.settings.current;
  const found = runtime.children.find(command);
  const overridden = program && command !== program ? ` ${SETTINGS.command.env} overrides what was saved.` : "";
  return `Gemini CLI runs as: ${[command, ...saved].join(" ")} (${found ? `found at ${found}` : "not found"}).${overridden}`;
}
