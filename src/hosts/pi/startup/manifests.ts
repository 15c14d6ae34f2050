// Pi's settings and its packages' manifests, read from disk because Pi hands out neither while extensions load.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { KEY_MODELS, RETIRED_MODELS } from "../../../core/models.ts";
import { getAgentDir, parseArgs } from "../sdk.ts";

interface Manifest {
  name?: string;
  packages?: (string | { source: string; extensions?: string[] })[];
  extensions?: string[];
  defaultProvider?: string;
  defaultModel?: string;
  enabledModels?: string[];
}

export function readManifest(file: string): Manifest {
  try {
    return (existsSync(file) && JSON.parse(new TextDecoder().decode(readFileSync(file)))) || {};
  } catch {
    // Pi reports a broken file itself.
    return {};
  }
}

/**
 * The ids of a provider's models that the user has named to Pi: as the default, in the list to cycle through or on the
 * command line. Which settings hold depends on whether the project is trusted.
 */
export function namedModels(provider: string): string[] {
  const [user, project] = [getAgentDir(), ".pi"].map((folder) => readManifest(join(folder, "settings.json")));
  const settings = [{ ...user }, { ...user, ...project }];
  const defaults = settings.flatMap(({ defaultProvider, defaultModel: id }) =>
    defaultProvider === provider && typeof id === "string" && /^[\w.-]+$/.test(id) ? id : [],
  );
  const flags = parseArgs(process.argv.slice(2));
  const patterns = [
    flags.model,
    flags.provider && `${flags.provider}/${flags.model}`,
    flags.models,
    settings.map(({ enabledModels }) => enabledModels),
  ].flat(2);
  // A pattern that is no whole id is Pi's to match.
  const wholeIds = [...KEY_MODELS, ...Object.keys(RETIRED_MODELS)];
  const written = patterns.map((pattern) => String(pattern).split(":")[0]);
  return [...defaults, ...wholeIds.filter((id) => written.includes(`${provider}/${id}`))];
}
