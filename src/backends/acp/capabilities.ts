// ACP has a client check that an agent offers a feature before using it. An agent may drop one in silence otherwise.
import type { FailureKind } from "../../core/failure.ts";
import { isRecord } from "../../core/json.ts";
import type { Capabilities } from "./wire.ts";

interface Feature {
  /** Completes "The agent cannot". */
  action: string;
  /** A lost session is rebuilt, and a request that does not fit goes to the next route. */
  kind: FailureKind;
  isUsedBy(method: string, params: { mcpServers?: unknown[]; prompt?: unknown[] }): boolean;
  isOffered(capabilities: Capabilities): unknown;
}

const hasType = (items: unknown[] = [], type: string): boolean =>
  items.some((item) => isRecord(item) && item.type === type);

const FEATURES: Feature[] = [
  {
    action: "load a session",
    kind: "session-lost",
    isUsedBy: (method) => method === "session/load",
    isOffered: ({ loadSession }) => loadSession,
  },
  {
    action: "resume a session",
    kind: "session-lost",
    isUsedBy: (method) => method === "session/resume",
    isOffered: ({ sessionCapabilities }) => sessionCapabilities?.resume,
  },
  {
    action: "close a session",
    kind: "unfit",
    isUsedBy: (method) => method === "session/close",
    isOffered: ({ sessionCapabilities }) => sessionCapabilities?.close,
  },
  {
    action: "connect to an MCP server over HTTP",
    kind: "unfit",
    isUsedBy: (_method, { mcpServers }) => hasType(mcpServers, "http"),
    isOffered: ({ mcpCapabilities }) => mcpCapabilities?.http,
  },
  {
    action: "take images",
    kind: "unfit",
    isUsedBy: (_method, { prompt }) => hasType(prompt, "image"),
    isOffered: ({ promptCapabilities }) => promptCapabilities?.image,
  },
];

/** A feature that the request needs and the agent does not offer. */
export const missingFeature = (capabilities: Capabilities, method: string, params: object): Feature | undefined =>
  FEATURES.find((feature) => feature.isUsedBy(method, params) && !feature.isOffered(capabilities));
