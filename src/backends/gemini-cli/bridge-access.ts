// What a Gemini CLI process needs to reach the bridge.
import { BRIDGE_NAME, type BridgeAddress } from "../../core/bridge.ts";
import type { Command } from "../../runtime/processes/children.ts";
import type { Runtime } from "../../runtime/runtime.ts";

/** For the `mcpServers` of `session/new`. */
export const bridgeServerAt = ({ url, token }: BridgeAddress): object => ({
  type: "http",
  name: BRIDGE_NAME,
  url,
  headers: [{ name: "Authorization", value: `Bearer ${token}` }],
});

/** A proxy cannot reach the bridge, and must not see its token. */
export function withBridgeUnproxied(runtime: Runtime, env: Command["env"]): Command["env"] {
  const direct = env.no_proxy ?? env.NO_PROXY ?? runtime.env.no_proxy ?? runtime.env.NO_PROXY;
  const unproxied = direct === "*" ? direct : [direct ?? [], "127.0.0.1"].flat().join(",");
  return { ...env, NO_PROXY: unproxied, no_proxy: unproxied };
}
