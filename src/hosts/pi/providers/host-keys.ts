// The keys that Pi keeps: those saved with /login, passed with --api-key or written in models.json.
import type { HostKeys } from "../../../core/account.ts";
import { DEFAULT_MODEL } from "../../../core/models.ts";
import type { ExtensionContext } from "../sdk.ts";

type ModelRegistry = ExtensionContext["modelRegistry"];

/** Pi needs every provider to have a key, though ours may sign in by other means. */
export const PLACEHOLDER_KEY = "signed-in-by-the-cli";

export async function readHostKeys(registry: ModelRegistry, provider: string): Promise<HostKeys> {
  const [own, google] = await Promise.all([registry.getApiKeyForProvider(provider), googleKey(registry)]);
  return { own: own === PLACEHOLDER_KEY ? undefined : own, google };
}

async function googleKey(registry: ModelRegistry): Promise<HostKeys["google"]> {
  const model = registry.find("google", DEFAULT_MODEL);
  const auth = model && (await registry.getApiKeyAndHeaders(model));
  if (!auth?.ok || !auth.apiKey) return undefined;
  const headers = Object.entries(auth.headers ?? {}).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return { apiKey: auth.apiKey, baseUrl: auth.baseUrl ?? model?.baseUrl, headers: Object.fromEntries(headers) };
}
