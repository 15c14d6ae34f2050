import type { ActivityKind } from "./events.ts";

export const CAPABILITIES = ["filesystemRead", "filesystemWrite", "terminal", "webFetch"] as const;

export type Capability = (typeof CAPABILITIES)[number];
export type Grant = boolean | "ask";
export type Policy = Record<Capability, Grant>;
/** Whether a tool may send local files. */
export type ToolsPolicy = Pick<Policy, "filesystemRead">;

export const uniformPolicy = (grant: Grant): Policy => ({
  filesystemRead: grant,
  filesystemWrite: grant,
  terminal: grant,
  webFetch: grant,
});

export const READ_ONLY: Partial<Policy> = { filesystemWrite: false, terminal: false };

export const isRestrictive = (policy: Partial<Policy> = {}): boolean =>
  Object.values(policy).some((grant) => grant !== true);

/** For each capability that either names, the stricter grant. */
export const narrowestOf = (a: Partial<Policy> = {}, b: Partial<Policy> = {}): Partial<Policy> =>
  Object.fromEntries(
    CAPABILITIES.flatMap((name) => {
      const grant = [false, "ask", true].find((grant) => a[name] === grant || b[name] === grant);
      return grant === undefined ? [] : [[name, grant]];
    }),
  );

const PI_TOOLS: Record<string, Capability> = {
  read: "filesystemRead",
  grep: "filesystemRead",
  find: "filesystemRead",
  ls: "filesystemRead",
  edit: "filesystemWrite",
  write: "filesystemWrite",
  bash: "terminal",
  powershell: "terminal",
};

/** What one of Pi's built-in tools needs. Any other tool is Pi's to gate. */
export const capabilityOfPiTool = (name: string): Capability | undefined =>
  Object.hasOwn(PI_TOOLS, name) ? PI_TOOLS[name] : undefined;

const AGENT_TOOLS: Partial<Record<ActivityKind, Capability>> = {
  read: "filesystemRead",
  find: "filesystemRead",
  edit: "filesystemWrite",
  command: "terminal",
  fetch: "webFetch",
};

/** What one of an agent's own tools needs. */
export const capabilityOfActivity = (kind: ActivityKind): Capability | undefined => AGENT_TOOLS[kind];
