import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionAPI, getAgentDir } from "@earendil-works/pi-coding-agent";

/** The packages that this one replaces, and the tools, commands and providers that each would clash over. */
const ORIGINALS: [pattern: RegExp, claims: RegExp][] = [
  [/(^|[:/\\])pi-gemini-acp(\.git)?(@.*|[/\\])?$/, /^(gemini-acp|gemini-config|gemini-model|gemini_(?!cli_).*)$/],
  [/(^|[:/\\])(pi-)?gemini-cli-search(\.git)?(@.*|[/\\])?$/, /^(gemini_cli_search|gcs)$/],
  [/(^|[:/\\])pi-antigravity(\.git)?(@.*|[/\\])?$/, /^(antigravity|agy.*)$/],
  [/(^|[:/\\])(pi-)?gemini-empty-continuation(\.git|\.ts)?(@.*|[/\\])?$/, /^gemini-continuation$/],
];

/** Everything that Pi is set up to load, each with the way to remove it. */
function installed(folder: string, scope: string): [name: string, removal: string][] {
  const extensions = join(folder, "extensions");
  const files = existsSync(extensions) ? readdirSync(extensions) : [];
  const sources = packagesIn(join(folder, "settings.json")).flatMap((entry) =>
    typeof entry === "string" ? [entry] : entry.extensions?.length === 0 ? [] : [entry.source],
  );
  return [
    ...sources.map((source): [string, string] => [source, `run: pi remove ${scope}${source}`]),
    ...files.map((name): [string, string] => [name, `delete ${join(extensions, name)}`]),
  ];
}

function packagesIn(file: string): (string | { source: string; extensions?: string[] })[] {
  try {
    return existsSync(file) ? [...(JSON.parse(new TextDecoder().decode(readFileSync(file))).packages ?? [])] : [];
  } catch {
    // Pi reports its own broken settings.
    return [];
  }
}

export interface Clashes {
  /** Pi's API, leaving out each registration that an original makes too. Pi will not start with two tools of one name. */
  pi: ExtensionAPI;
  isClaimed(name: string): boolean;
  warnings: string[];
}

export function avoidOriginals(pi: ExtensionAPI): Clashes {
  const loadsNothingElse = process.argv.includes("--no-extensions") || process.argv.includes("-ne");
  const found = (
    loadsNothingElse ? [] : [...installed(getAgentDir(), ""), ...installed(join(process.cwd(), ".pi"), "-l ")]
  ).flatMap(([name, removal]) =>
    ORIGINALS.filter(([pattern]) => pattern.test(name)).map(([, claims]) => ({ name, removal, claims })),
  );
  const isClaimed = (name: string): boolean => found.some(({ claims }) => claims.test(name));
  const polite: ExtensionAPI = {
    ...pi,
    registerTool: (tool) => void (isClaimed(tool.name) || pi.registerTool(tool)),
    registerCommand: (name, command) => void (isClaimed(name) || pi.registerCommand(name, command)),
    registerProvider: ((name: string, config: object) =>
      void (isClaimed(name) || pi.registerProvider(name, config))) as ExtensionAPI["registerProvider"],
  };
  return {
    pi: found.length > 0 ? polite : pi,
    isClaimed,
    warnings: found.map(
      ({ name, removal }) =>
        `pi-gemini replaces ${name}, and leaves that part to it while it is installed. To switch, ${removal}`,
    ),
  };
}
