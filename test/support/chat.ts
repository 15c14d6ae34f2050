// What the chat tests share.
import { join } from "node:path";
import { type ApiRequest, call, type Reply, say } from "./gemini-api.ts";
import { PACKAGE, type Sandbox, write } from "./sandbox.ts";

export const WITH_NEIGHBOUR = [PACKAGE, join(import.meta.dirname, "neighbour-extension.ts")];

export const SUBAGENTS = join(PACKAGE, "node_modules/pi-subagents");

export const CHAT_MODES = ["direct", "pi", "native"] as const;
export type ChatMode = (typeof CHAT_MODES)[number];

/** What the model calls to run a command in each mode. */
export const SHELL_TOOLS = { direct: "bash", pi: "mcp_pi_bash", native: "run_shell_command" };

export const chatSettings = (chat: object, rest: object = {}) => ({ providers: { "gemini-acp": { chat } }, ...rest });
export const NATIVE = chatSettings({ tools: "native" });

export const occurrences = (text: string, part: string): number => text.split(part).length - 1;

/** A prompt that has the `obey` script call a tool. */
export const order = (tool: string, args: object = {}): string => `CALL ${tool} ${JSON.stringify(args)}`;

/** A model that makes the call named in a fresh prompt, and then repeats the result. */
export function obey({ prompt, results }: ApiRequest): Reply | undefined {
  if (results.length > 0) return say(`Result: ${JSON.stringify(results[0].response)}`);
  const [, tool, args] = /CALL (\S+) (\{.*\})\s*(<\/user>)?\s*$/.exec(prompt) ?? [];
  return tool ? call(tool, JSON.parse(args)) : undefined;
}

export function addSkill(box: Sandbox, name: string, frontMatter = ""): void {
  const text = `---\nname: ${name}\ndescription: About ${name}.\n${frontMatter}---\nThe steps of ${name}.\n`;
  write(join(box.home, ".pi/agent/skills", name, "SKILL.md"), text);
}

export function addMcpServer(box: Sandbox, exposure?: string): void {
  const loud = { command: process.execPath, args: [join(import.meta.dirname, "mcp-server.mjs")], exposure };
  write(join(box.home, ".pi/agent/mcp.json"), { mcpServers: { loud } });
}

export const isDelta = (event): boolean => event.assistantMessageEvent?.type === "text_delta";

/** Adds a provider that is not ours, which the stand-in also serves, and returns its model. */
export function addOtherProvider({ home, api }: Sandbox): string {
  const models = [{ id: "gemini-3.6-flash" }];
  const other = { api: "google-generative-ai", baseUrl: `${api.url}/v1beta`, apiKey: "scripted-key", models };
  write(join(home, ".pi/agent/models.json"), { providers: { other, google: { baseUrl: other.baseUrl } } });
  return "other/gemini-3.6-flash";
}
