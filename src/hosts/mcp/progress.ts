import type { ServerContext } from "@modelcontextprotocol/server";

/** OpenCode 1.19 cancels a call after 60 s without progress, and Gemini can think for longer. */
const HEARTBEAT_MS = 10_000;

/** Reports a call's progress, if the client asked for it, and repeats the last line during a silence. */
export function reportProgress({ mcpReq }: ServerContext): { report(line: string): void; stop(): void } {
  const progressToken = mcpReq._meta?.progressToken;
  let [progress, message] = [0, "Working"];
  const send = (): void => {
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++progress, message };
    // It fails only when the client has gone, which also cancels the call.
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };
  const heartbeat = setInterval(send, HEARTBEAT_MS);
  return {
    report(line) {
      message = line;
      send();
    },
    stop: () => clearInterval(heartbeat),
  };
}
