import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Host } from "./host.ts";

export async function runA2aCommand(_host: Host, _args: string, _ctx: ExtensionCommandContext): Promise<string> {
  throw new Error("The a2a route is not available in this version. Use the api route.");
}
