import { A2aBackend } from "../backends/a2a/backend.ts";
import { AgyBackend } from "../backends/acp/antigravity/task-backend.ts";
import { AcpBackend } from "../backends/acp/gemini/worker-backend.ts";
import { ApiBackend } from "../backends/api/backend.ts";
import { CliBackend } from "../backends/cli/backend.ts";
import type { TaskBackend } from "../core/task.ts";
import { Router } from "../routing/runner.ts";
import { googleClient } from "./google-client.ts";
import type { Host } from "./host.ts";

const PI_BASE_DELAY_MS = 2000;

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
  return new Router(machine, backends, () => host.pi.getSettings().retry?.baseDelayMs ?? PI_BASE_DELAY_MS);
}
