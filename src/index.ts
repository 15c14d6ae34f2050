// Where Pi and GSD-2 start. It checks that the package can run, and hands over to the bundle in dist/.
import { existsSync } from "node:fs";
import type { ExtensionAPI } from "./hosts/pi/sdk.ts";
import { importExtension } from "./hosts/pi/startup/bundle.ts";
import { currentPlatform, missingDependencies, unmetRequirement } from "./hosts/pi/startup/requirements.ts";
import { PACKAGE_FOLDER, packagePath } from "./runtime/package-files.ts";

const NOT_BUILT = `pi-gemini is off: it has not been built. In ${PACKAGE_FOLDER}, run: npm install --omit=dev && npm run build`;

/** An old Pi also lacks `registerEntryRenderer`, but only GSD-2 has `retryLastTurn`. */
const isGsd = (api: object): boolean => !("registerEntryRenderer" in api) && "retryLastTurn" in api;

export default async function piGemini(pi: ExtensionAPI): Promise<void> {
  const unmet = await (isGsd(pi) ? registerInGsd(pi) : registerInPi(pi));
  if (!unmet) return;
  pi.on("session_start", (_event, ctx) => (ctx.hasUI ? ctx.ui.notify(unmet, "error") : console.error(unmet)));
}

/** Registers everything, or resolves to the reason that it cannot. An extension that throws while loading stops Pi. */
async function registerInPi(pi: ExtensionAPI): Promise<string | undefined> {
  const unmet = unmetRequirement(await currentPlatform()) ?? missingDependencies();
  if (unmet) return unmet;
  if (!existsSync(packagePath("dist/pi.cjs"))) return NOT_BUILT;
  (await importExtension()).register(pi);
  return undefined;
}

/** GSD-2 installs none of a package's dependencies, so its bundle holds them. */
async function registerInGsd(gsd: ExtensionAPI): Promise<string | undefined> {
  const bundle = packagePath("dist/gsd.js");
  if (!existsSync(bundle)) return NOT_BUILT;
  const { register }: typeof import("./hosts/gsd/extension.ts") = await import(bundle);
  register(gsd);
  return undefined;
}
