// Pi's own Google providers bill a key or a project too, so their requests pass the same ledger and limits as ours.
// Their stream functions are wrapped, since no hook sees another extension's call or a sub-agent that loads none.

import type { Host } from "../host.ts";
import { type ExtensionContext, googleGenerativeAIApi, googleVertexApi, lazyStream } from "../sdk.ts";
import type { StreamFunction } from "./meter.ts";

const PROVIDERS = [
  { id: "google", api: "google-generative-ai", client: googleGenerativeAIApi },
  { id: "google-vertex", api: "google-vertex", client: googleVertexApi },
] as const;

/** Pi gives an extension one function for two kinds of call. These options belong to the kind that is not "simple". */
const GOOGLE_OPTIONS = ["thinking", "project", "location"];

/** Sessions can share one list of providers, and each may have its own copy of this module. */
const HOSTS = Symbol.for("pi-gemini.metered-hosts");

type Metered = StreamFunction & { [HOSTS]?: Set<Host> };

export function meterGoogleProviders(host: Host): void {
  // Not while loading, so that what another extension registers for these providers is wrapped and not replaced.
  const wrapAll = (_event: unknown, ctx: ExtensionContext): void => {
    for (const provider of PROVIDERS) wrap(host, ctx, provider);
  };
  host.pi.on("session_start", wrapAll);
  host.pi.on("before_agent_start", wrapAll);
}

function wrap(host: Host, { modelRegistry }: ExtensionContext, { id, api, client }: (typeof PROVIDERS)[number]): void {
  const whole = modelRegistry.getRegisteredNativeProvider(id);
  const config = modelRegistry.getRegisteredProviderConfig(id);
  const registered: Metered | undefined = (whole ?? config)?.streamSimple;
  const hosts = registered?.[HOSTS] ?? new Set();
  if (!hosts.has(host)) host.onClose(() => hosts.delete(host));
  hosts.add(host);
  if (registered?.[HOSTS]) return;

  const metered = (send: StreamFunction): Metered => {
    const stream: StreamFunction = (model, context, options = {}) =>
      lazyStream(model, async () => {
        const { streamMetered } = await import("./meter.ts");
        // A sub-agent's or an extension's call goes to the session that is likeliest to outlive it.
        const [oldest = host] = hosts;
        const caller = [...hosts].find((each) => each.context()?.sessionManager.getSessionId() === options.sessionId);
        return streamMetered(caller ?? oldest, { model, context, options }, send);
      });
    return Object.assign(stream, { [HOSTS]: hosts });
  };
  const pisOwn: StreamFunction = (model, context, options = {}) =>
    client()[GOOGLE_OPTIONS.some((name) => name in options) ? "stream" : "streamSimple"](model, context, options);
  if (whole) {
    const stream = metered(whole.stream as StreamFunction) as typeof whole.stream;
    host.pi.registerProvider({ ...whole, stream, streamSimple: metered(whole.streamSimple) });
  } else host.pi.registerProvider(id, { api: config?.api ?? api, streamSimple: metered(registered ?? pisOwn) });
}
