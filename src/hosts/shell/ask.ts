// `pi-gemini ask`: one command over the two tools that answer a question about text or files.
import { existsSync } from "node:fs";
import { Option } from "commander";
import { isRecord, jsonIn } from "../../core/json.ts";
import { UsageError } from "../../features/admin/words.ts";
import { analyzeTool } from "../../features/analyze/definition.ts";
import { askTool } from "../../features/ask/definition.ts";
import { quoted } from "../../toolbox/gemini.ts";
import type { ToolCommand, Typed, UseTool } from "./command.ts";
import { FILE_OPTIONS, FRESH, MODEL_OPTIONS, modelArguments, repeated } from "./options.ts";

export const ask: ToolCommand = {
  name: "ask",
  summary: "Ask Gemini a question, about files or what is piped in if you like",
  usage: "<question>",
  examples: [
    '"Explain SQLite\'s WAL mode"',
    '"Why did this fail?" < build.log',
    '"What is the notice period?" --path lease.pdf',
    '"What was decided?" --path call.mp3 --start 12:00',
    '"Where are retries decided?" --path src --explore',
  ],
  options: [
    repeated("--path <glob>", "Text, folders, images, recordings, documents or a YouTube address; !x leaves x out"),
    new Option("--explore", "Let Gemini open only the files it needs, so that any size of codebase fits"),
    new Option("--start <time>", "Where to start in a recording, such as 1:30"),
    new Option("--end <time>", "Where to stop in a recording"),
    new Option("--schema <json>", "Extract JSON that fits this JSON Schema, from stdin or --path"),
    ...MODEL_OPTIONS,
    ...FILE_OPTIONS,
    FRESH,
  ],
  streams: true,
  async run({ words, options, stdin }, use) {
    const { schema, path: paths, explore, start, end } = options;
    if (schema !== undefined && !isRecord(jsonIn(String(schema)))) {
      throw new UsageError('--schema takes a JSON object. For a file, write --schema "$(cat schema.json)".');
    }
    if (paths) checkPaths(paths as string[], words);
    const [prompt, content] = [words.join(" "), await stdin()];
    const hasNoQuestion = !prompt && !content && schema === undefined;
    if (hasNoQuestion && !paths) throw new UsageError("Give a question, as words or on stdin.");
    if (explore || start !== undefined || end !== undefined || hasNoQuestion) {
      return analyze(prompt, content, options, use);
    }
    if (schema !== undefined && !content && !paths) {
      throw new UsageError("--schema extracts from stdin, which is empty, or from --path.");
    }
    const task = schema === undefined ? "prompt" : "extract";
    const how = { bypassCache: options.fresh, ...modelArguments(options) };
    return use(askTool, { task, prompt, content, paths, schema, ...how });
  },
};

function checkPaths(paths: string[], words: string[]): void {
  if (paths.some((path) => !path.trim())) throw new UsageError("A --path is empty. Is a variable not set?");
  // The shell turns `--path *.png` into one path and some more words, which would join the question unnoticed.
  const stray = words.find((word) => existsSync(word));
  if (stray)
    throw new UsageError(`${stray} has no --path of its own. Put quotes round a glob, and round the question.`);
}

function analyze(
  prompt: string,
  piped: string | undefined,
  options: Typed["options"],
  use: UseTool,
): ReturnType<UseTool> {
  const { path: paths, explore, start, end, schema, fresh: bypassCache } = options;
  if (schema !== undefined) throw new UsageError("--schema cannot go with --explore, --start or --end.");
  const instructions = prompt && piped ? `${prompt}\n\n${quoted("Text", piped)}` : prompt || piped;
  if (explore && !instructions) throw new UsageError("--explore needs a question, as words or on stdin.");
  return use(analyzeTool, { paths, instructions, explore, start, end, bypassCache, ...modelArguments(options) });
}
