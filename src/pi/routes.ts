import { ApiBackend } from "../backends/api/backend.ts";
import type { TaskBackend, TaskRunner } from "../core/task.ts";
import { Router } from "../routing/runner.ts";
import { googleClient } from "./google-client.ts";
import type { Host } from "./host.ts";

const PI_BASE_DELAY_MS = 2000;

export async function createTaskRunner(host: Host): Promise<TaskRunner> {
  const machine = await host.machine();
  const backends: TaskBackend[] = [new ApiBackend(machine, googleClient(host))];
  return new Router(machine, backends, () => host.pi.getSettings().retry?.baseDelayMs ?? PI_BASE_DELAY_MS);
}
