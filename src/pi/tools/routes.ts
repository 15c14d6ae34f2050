import { A2aBackend } from "../../backends/a2a/backend.ts";
import { AgyBackend } from "../../backends/acp/antigravity/task-backend.ts";
import { AcpBackend } from "../../backends/acp/gemini/worker-backend.ts";
import { ApiBackend } from "../../backends/api/backend.ts";
import { CliBackend } from "../../backends/cli/backend.ts";
import type { TaskBackend } from "../../core/task.ts";
import { Router } from "../../routing/router.ts";
import type { Host } from "../host.ts";
import { googleClient } from "./google-client.ts";

export async function createRouter(host: Host): Promise<Router> {
  const machine = await host.machine();
  // The router puts them in order.
  const backends: TaskBackend[] = [
    new ApiBackend(machine, googleClient(host)),
    new AcpBackend(machine),
    new A2aBackend(machine),
    new AgyBackend(machine),
    new CliBackend(machine),
  ];
  return new Router(machine, backends, host.backoffMs);
}
