// Our rules outrank the user's own, so making the CLI ask about a tool would lift their denials of it.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { FailureError, messageOf } from "../../core/failure.ts";
import { isRecord } from "../../core/json.ts";
import { readTextFile } from "../../runtime/text-file.ts";
import type { Rule } from "./isolated-cli.ts";

export const policyFilesIn = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).flatMap((name) => (name.endsWith(".toml") ? join(folder, name) : [])) : [];

function rulesIn(file: string): Record<string, unknown>[] {
  try {
    const rules: unknown = parse(readTextFile(file)).rule;
    return Array.isArray(rules) ? rules.filter(isRecord) : [];
  } catch (error) {
    const message = `Gemini CLI's rules in ${file} cannot be read. Correct or remove that file. ${messageOf(error)}`;
    throw new FailureError({ kind: "invalid", message });
  }
}

/** The user's rules for these tools, in their order, from priority `lowest` up. One that allows now asks us first. */
export function userRulesFor(tools: string[], folder: string, lowest: number): Rule[] {
  if (tools.length === 0) return [];
  const rules = policyFilesIn(folder)
    .flatMap(rulesIn)
    .flatMap((rule) => {
      const named = [rule.toolName ?? "*"].flat();
      const toolName = named.includes("*") ? tools : tools.filter((tool) => named.includes(tool));
      return toolName.length > 0 && rule.mcpName === undefined ? [{ rule, toolName }] : [];
    });
  const priorities = [...new Set(rules.map(({ rule }) => Number(rule.priority)))].sort((a, b) => a - b);
  return rules.map(({ rule, toolName }) => ({
    // Gemini CLI 0.72 waives an ask for a command that it deems safe, unless the rule has a pattern.
    ...(!rule.commandPrefix && !rule.commandRegex && { argsPattern: "." }),
    ...rule,
    toolName: toolName.length === 1 ? toolName.join() : toolName,
    decision: rule.decision === "deny" ? "deny" : "ask_user",
    priority: lowest + priorities.indexOf(Number(rule.priority)),
  }));
}
