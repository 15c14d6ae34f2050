import { Redactor } from "../core/redactor.ts";
import type { SettingsStore } from "../core/settings.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { heldSecrets } from "./secrets.ts";

/** The same runtime on other settings: those of one request, or of a trial. */
export function runtimeOn(base: Runtime, settings: SettingsStore): Runtime {
  const runtime: Runtime = {
    ...base,
    settings,
    redactor: () => new Redactor(heldSecrets(runtime)),
    // The host may read a new key at any time.
    get hostKeys() {
      return base.hostKeys;
    },
  };
  return runtime;
}
