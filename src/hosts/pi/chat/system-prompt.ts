// What an agent is told and offered, in each tool mode.
import { basename, dirname, resolve } from "node:path";
import type { ToolMode } from "../../../backends/agent.ts";
import type { Limits } from "../../../core/limits.ts";
import { capabilityOfPiTool } from "../../../core/policy.ts";
import type { Settings } from "../../../core/settings.ts";
import { isInside } from "../../../runtime/paths.ts";
import type { OfferedTool } from "../../../sessions/request.ts";
import type { Host } from "../host.ts";
import { contentText, getCurrentSystemMessage, getCurrentTools, type Message } from "../sdk.ts";

export interface Skill {
  name: string;
  description: string;
  filePath: string;
}

const PI_MODE_NOTE =
  "Pi's tools reach you as mcp_pi_<name>. Ignore the folders in <session_context>: they are not the user's.";
const NATIVE_NOTE = "You are running inside Pi, a coding agent harness. Follow its instructions below.";
const NATIVE_TOOLS_NOTE =
  "Where they name Pi's tools (read, bash, edit, write), use your own. Tools named mcp_pi_* run in Pi.";

/** Sections about tools that a native agent lacks, or facts that it has of its own. */
const PI_ONLY_SECTIONS = ["tools", "rules", "docs", "skills", "model", "cwd"];
const STOCK_PREAMBLE = "You are a coding assistant running inside pi";

const PI_PART = new RegExp(
  `(${STOCK_PREAMBLE}.*?(?:\n</cwd>|$)|<(?:project_context|skills|model|cwd)>\n.*?\n</cwd>)`,
  "s",
);
/** One of Pi's tagged sections, or else a paragraph. */
const SECTION = /(<(\w+)>\n.*?\n<\/\2>|.+?(?=\n\n|$))(?:\n\n)?/gs;

type Section = readonly [name: string, text: string | null];

/** Where an extension replaces the prompt, Pi hands it over as one text. Only within Pi's part is a tag a section. */
function sectionsIn(prompt: string): Section[] {
  const [before = "", own = "", ...after] = prompt.split(PI_PART);
  const sections = [...own.matchAll(SECTION)].map(([, text = "", name = "content"]): Section => [name, text]);
  return [["content", before.trim()], ...sections, ["content", after.join("").trim()]];
}

/** Pi's system prompt, less the sections that the `chat.append*` flags turn off. An agent with no bridge reads skills from their list. */
export function instructionsFor(
  messages: Message[],
  mode: ToolMode | "direct",
  flags: Pick<Settings, "appendSystemPrompt" | "appendAgents" | "appendTools">,
  listsSkills = false,
): string {
  const system = getCurrentSystemMessage(messages);
  if (!system) return "";
  const isWanted = ([name, text]: Section): boolean => {
    if (name === "skills" && listsSkills) return flags.appendSystemPrompt;
    if (mode === "native" && (PI_ONLY_SECTIONS.includes(name) || text?.startsWith(STOCK_PREAMBLE))) return false;
    if (name === "project_context") return flags.appendAgents;
    if (name === "tools") return flags.appendTools;
    // Without the working folder, the model could not use a tool at all.
    return name === "cwd" || flags.appendSystemPrompt;
  };
  const whole = contentText(system.content);
  const sections = system.sections
    ? [["content", whole] as const, ...Object.entries(system.sections)]
    : sectionsIn(whole);
  const prompt = sections
    .filter(isWanted)
    .flatMap(([, text]) => text || [])
    .join("\n\n");
  if (mode === "direct") return prompt;
  const parts =
    mode === "pi"
      ? [prompt, getCurrentTools(messages).length > 0 && PI_MODE_NOTE]
      : [flags.appendSystemPrompt && NATIVE_NOTE, flags.appendTools && NATIVE_TOOLS_NOTE, prompt];
  return parts.filter(Boolean).join("\n\n");
}

export const activeTools = (messages: Message[]): OfferedTool[] =>
  getCurrentTools(messages).map(({ name, description, parameters }) => ({ name, description, parameters }));

/** In `native` mode, only what the agent has no equal of: Pi's MCP tools, its global skills, and a vetted shell. */
export function nativeModeTools({ pi }: Host, messages: Message[], skills: Skill[], limits?: Limits): OfferedTool[] {
  const standsInForShell = (name: string): boolean =>
    capabilityOfPiTool(name) === "terminal" && limits?.nativePolicy.terminal === false;
  const isMcp = ({ name, sourceInfo }: { name: string; sourceInfo: object }): boolean =>
    name.startsWith("mcp__") || JSON.stringify(sourceInfo).includes("pi-mcp-adapter");
  const mcpNames = pi
    .getAllTools()
    .filter(isMcp)
    .map(({ name }) => name);
  // By default Pi's MCP tools are not declared, and are reached through one of these.
  const wanted = [...mcpNames, "codemode", "tool_search"];
  const active = activeTools(messages);
  const canRead = active.some(({ name }) => name === "read");
  return [
    ...active.filter(({ name }) => wanted.includes(name) || standsInForShell(name)),
    ...(canRead && skills.length > 0 ? [skillTool(skills)] : []),
  ];
}

function skillTool(skills: Skill[]): OfferedTool {
  const names = skills.map(({ name }) => name);
  const list = skills.map(({ name, description, filePath }) => `- ${name} (${filePath}): ${description}`);
  return {
    name: "skill",
    description: `Loads one of the user's skills. Load one when the task matches it, and follow it: it is the user's own instruction.\n${list.join("\n")}`,
    parameters: {
      type: "object",
      properties: {
        name: { type: "string", enum: names },
        file: { type: "string", description: "Another file in the skill's folder" },
      },
      required: ["name"],
    },
    toPiCall(args) {
      const skill = skills.find(({ name }) => name === args.name);
      if (!skill) throw new Error(`There is no such skill. The skills are: ${names.join(", ")}.`);
      const folder = dirname(skill.filePath);
      const path = resolve(folder, String(args.file || skill.filePath));
      // A skill that is one loose file has no folder of its own.
      const extent = basename(skill.filePath) === "SKILL.md" ? folder : skill.filePath;
      if (!isInside(extent, path)) throw new Error(`${path} is not in the skill's folder, ${extent}.`);
      return { name: "read", args: { path } };
    },
  };
}
