import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type ExtensionAPI, getAgentDir } from "../sdk.ts";
import { readManifest } from "./manifests.ts";

/** The packages that this one replaces, and the tools, commands and providers that each would clash over. */
const ORIGINALS: [name: RegExp, claims: RegExp][] = [
  [/^pi-gemini-acp$/, /^(gemini-acp|gemini-config|gemini-model|gemini_(?!cli_).*)$/],
  [/^(pi-)?gemini-cli-search$/, /^(gemini_cli_search|gcs.*)$/],
  [/^pi-antigravity$/, /^(antigravity|agy.*)$/],
  [/^(pi-)?gemini-empty-continuation$/, /^gemini-continuation$/],
];

interface Installed {
  name: string;
  removal: string;
  /** A project's extensions load only if it is trusted, which is not known yet. */
  isCertain: boolean;
}

/** A source as it can be named from any folder, and the package's name without scope, version or extension. */
function identify(source: string, base: string): { source: string; name: string } {
  const isLocal = !/^(npm|git|https?|ssh):/.test(source);
  const full = isLocal ? resolve(base, source.replace(/^~/, homedir)) : source;
  const name = (isLocal && readManifest(join(full, "package.json")).name) || full;
  return { source: full, name: /([^:/\\@]+?)(\.git|\.[jt]s)?(@[^/]*)?\/?$/.exec(name)?.[1] ?? name };
}

function installedIn(folder: string, isCertain: boolean): Installed[] {
  const settings = join(folder, "settings.json");
  const { packages = [], extensions = [] } = readManifest(settings);
  const isOff = (pattern: string): boolean => /^[-!]/.test(pattern);
  const sources = packages.flatMap((entry) =>
    typeof entry === "string" ? entry : entry.extensions?.every(isOff) ? [] : entry.source,
  );
  const dropIns = join(folder, "extensions");
  const files = (existsSync(dropIns) ? readdirSync(dropIns) : []).filter(
    (name) => !extensions.some((pattern) => isOff(pattern) && pattern.includes(name)),
  );
  const found = (list: string[], base: string, removal: (source: string) => string): Installed[] =>
    list
      .map((entry) => identify(entry, base))
      .map(({ name, source }) => ({ name, removal: removal(source), isCertain }));
  return [
    ...found(sources, folder, (source) => `run: pi remove ${isCertain ? "" : "-l "}${source}`),
    ...found(
      extensions.filter((pattern) => !isOff(pattern)),
      folder,
      () => `take it out of "extensions" in ${settings}`,
    ),
    ...found(files, dropIns, (path) => `delete ${path}`),
  ];
}

function installed({ argv }: NodeJS.Process): Installed[] {
  const flagged = argv
    .filter((_, index) => ["-e", "--extension"].includes(argv[index - 1] ?? ""))
    .map((source) => ({
      name: identify(source, process.cwd()).name,
      removal: `leave out -e ${source}`,
      isCertain: true,
    }));
  if (argv.includes("--no-extensions") || argv.includes("-ne")) return flagged;
  try {
    return [...flagged, ...installedIn(getAgentDir(), true), ...installedIn(join(process.cwd(), ".pi"), false)];
  } catch {
    // Settings of the wrong shape are Pi's to report, and a throw here would stop it.
    return flagged;
  }
}

export interface Clashes {
  /** Pi's API, leaving out each registration that an original makes too. */
  pi: ExtensionAPI;
  isClaimed(name: string): boolean;
  warnings: string[];
}

export function avoidOriginals(pi: ExtensionAPI): Clashes {
  const found = installed(process).flatMap((entry) =>
    ORIGINALS.filter(([name]) => name.test(entry.name)).map(([, claims]) => ({ ...entry, claims })),
  );
  const isClaimed = (name: string): boolean => found.some(({ claims, isCertain }) => isCertain && claims.test(name));
  const polite: ExtensionAPI = {
    ...pi,
    // Pi will not start with two tools of one name, so these give way even to an original that may not load.
    registerTool: (tool) => void (found.some(({ claims }) => claims.test(tool.name)) || pi.registerTool(tool)),
    registerCommand: (name, command) => void (isClaimed(name) || pi.registerCommand(name, command)),
    registerProvider: ((name: string, config: object) =>
      void (isClaimed(name) || pi.registerProvider(name, config))) as ExtensionAPI["registerProvider"],
  };
  return {
    pi: found.length > 0 ? polite : pi,
    isClaimed,
    warnings: found.map(
      ({ name, removal }) =>
        `pi-gemini replaces ${name}, and gives way to it while it is installed. To switch, ${removal}`,
    ),
  };
}
