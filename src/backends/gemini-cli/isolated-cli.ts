import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { stringify } from "smol-toml";
import { geminiFolder } from "../../accounts/cli-files.ts";
import type { Account } from "../../core/account.ts";
import { BRIDGE_NAME } from "../../core/bridge.ts";
import { FailureError } from "../../core/failure.ts";
import type { Command, PrivateFolder } from "../../runtime/processes/children.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { geminiProgram } from "./profile.ts";
import { claimProjectData } from "./project-data.ts";
import { signInSettings } from "./sign-in.ts";
import { switchMode } from "./switch-mode.ts";

export interface Rule {
  toolName: string | string[];
  decision: "allow" | "deny" | "ask_user";
  priority: number;
  argsPattern?: string;
}

/** Writes the rules and returns the flag that loads them. Each set has a file, since the CLI skips a faulty one whole. */
export function policyFlag(folder: PrivateFolder, cwd: string, ...sets: Rule[][]): string[] {
  const files = sets
    .filter((rules) => rules.length > 0)
    .map((rules, index) => {
      const file = join(folder.path, `policy${index || ""}.toml`);
      writeFileSync(file, stringify({ rule: rules }));
      // The CLI splits this flag at commas, and then runs without the rules.
      const named = [file, relative(realpathSync(cwd), realpathSync(file))].find((path) => !path.includes(","));
      if (named) return named;
      folder.remove();
      const message = `Gemini CLI cannot load the chat policy from ${file}, whose path has a comma.`;
      throw new FailureError({ kind: "invalid", message, fix: switchMode("pi", "Run") });
    });
  return ["--admin-policy", files.join(",")];
}

/** On an API error the CLI dumps the conversation, world-readable, into its temp folder. */
export function privateTemp(folder: PrivateFolder): Record<string, string> {
  const temp = join(folder.path, "tmp");
  mkdirSync(temp, { recursive: true });
  return { TMPDIR: temp, TEMP: temp, TMP: temp };
}

/** A Gemini CLI in an empty private folder, with our system prompt and only the tools that match one pattern. */
export interface IsolatedCli {
  /** Add `--acp`, or the flags of a one-shot run. */
  command: Omit<Command, "file">;
  /** Every live session re-reads this when a new one opens. */
  setSystemPrompt(text: string): void;
  /** Where the CLI logs this folder's sessions. The logs go when the folder does. */
  logFolder(): string;
  remove(): void;
}

/** Any one of these, left on in the user's settings, makes the CLI cut the middle out of large results. */
const NO_CONTEXT_EXPERIMENTS = {
  contextManagement: false,
  generalistProfile: false,
  powerUserProfile: false,
  stressTestProfile: false,
};

export function isolateCli(
  runtime: Runtime,
  account: Account,
  tools: string,
  settings: { model?: object; experimental?: object; [key: string]: unknown },
): IsolatedCli {
  const folder = runtime.children.privateFolder();
  const dataFolder = claimProjectData(geminiFolder(runtime, account), folder);
  const promptFile = join(folder.path, "system.md");
  const program = geminiProgram(runtime, account);
  // Two layers, since the CLI ignores a policy file without a word where the system has its own.
  const policy = policyFlag(folder, folder.path, [
    { toolName: "*", decision: "deny", priority: 900 },
    { toolName: tools, decision: "allow", priority: 950 },
  ]);
  // A worker loads no MCP server, since one of the user's may be this package's own. An empty list would allow all.
  const mcpServer = tools.startsWith("mcp_") ? BRIDGE_NAME : "pi-gemini-allows-none";
  const workspaceSettings = {
    tools: { core: [tools] },
    hooksConfig: { enabled: false },
    skills: { enabled: false },
    context: { includeDirectoryTree: false },
    general: { maxAttempts: 2 },
    ...signInSettings(runtime, account),
    ...settings,
    experimental: { enableAgents: false, ...NO_CONTEXT_EXPERIMENTS, ...settings.experimental },
    model: { disableLoopDetection: true, compressionThreshold: 0.99, maxSessionTurns: -1, ...settings.model },
  };
  mkdirSync(join(folder.path, ".gemini"));
  writeFileSync(join(folder.path, ".gemini", "settings.json"), JSON.stringify(workspaceSettings));
  writeFileSync(promptFile, "Answer the user.");

  return {
    command: {
      args: [...program.args, ...policy, "--allowed-mcp-server-names", mcpServer, "-e", "none"],
      cwd: folder.path,
      // The folder is ours and holds nothing else, so it is safe to trust.
      env: { ...program.env, ...privateTemp(folder), GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_SYSTEM_MD: promptFile },
    },
    // The CLI fills in placeholders such as `${AvailableTools}`; a zero-width space keeps them text.
    setSystemPrompt: (text) =>
      writeFileSync(
        promptFile,
        text.replace(/\$(?=\{(AgentSkills|SubAgents|AvailableTools|\w+_ToolName)\})/g, "$\u200b"),
      ),
    logFolder: () => join(dataFolder, "chats"),
    remove: folder.remove,
  };
}
