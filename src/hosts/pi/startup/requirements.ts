import { createRequire } from "node:module";
import { isOlder } from "../../../core/text.ts";
import { PACKAGE_FOLDER } from "../../../runtime/package-files.ts";

export interface Platform {
  pi?: string;
  /** Absent under Bun, whose Node version says nothing. */
  node?: string;
}

/** The one line to show in place of the whole package, on a platform where it would not load. */
export function unmetRequirement({ pi, node }: Platform): string | undefined {
  if (node && isOlder(node, "22.19")) {
    return `pi-gemini is off: it needs Node 22.19 or later, and this is ${node}. Update Node, then Pi.`;
  }
  if (!pi || isOlder(pi, "1.10")) {
    return `pi-gemini is off: it needs Pi 1.10 or later, and this is ${pi ?? "older"}. Run: pi update`;
  }
  return undefined;
}

export async function currentPlatform(): Promise<Platform> {
  const pi = await import("../sdk.ts").catch(() => undefined);
  const node = process.versions.bun ? undefined : process.versions.node;
  return { pi: pi?.VERSION, node };
}

/** `pi install` of a folder installs no dependencies. Without this line, each feature would fail on its first use. */
export function missingDependencies(): string | undefined {
  try {
    createRequire(import.meta.url).resolve("jsonc-parser");
    return undefined;
  } catch {
    return `pi-gemini is off: its dependencies are not installed. In ${PACKAGE_FOLDER}, run: npm install --omit=dev`;
  }
}
