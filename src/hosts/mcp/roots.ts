import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { isRecord } from "../../core/json.ts";
import type { ClientLink } from "./client-link.ts";

const TIMEOUT_MS = 5000;

/** The folders that the client works in. */
export class Roots {
  /** Kept only for a client that says when they change. Any other is asked at each call. */
  #known: { folders?: string[] } = {};

  async of(client: ClientLink): Promise<string[]> {
    if (!client.capabilities.roots) return [];
    // Held from before the question, so that an answer which a change has overtaken is not kept.
    const known = this.#known;
    if (known.folders) return known.folders;
    const result = await client.ask({ method: "roots/list" }, TIMEOUT_MS);
    if (!isRecord(result) || !Array.isArray(result.roots)) return [];
    const folders = result.roots.flatMap((root) => folderOf(root) ?? []);
    if (client.announcesNewRoots) known.folders = folders;
    return folders;
  }

  forget(): void {
    this.#known = {};
  }
}

/** A root may be a file, or on another machine. */
function folderOf(root: unknown): string | undefined {
  try {
    const path = fileURLToPath((root as { uri: string }).uri);
    return statSync(path).isDirectory() ? path : undefined;
  } catch {
    return undefined;
  }
}
