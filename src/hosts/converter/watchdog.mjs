// Ends a converter process that holds too much memory, or whose host has gone. It has a thread of its own, because
// a converter that is stuck in a loop can check neither.
import { workerData } from "node:worker_threads";

const CHECK_EVERY_MS = 25;
const { hostPid, maxBytes } = workerData;

function isHostAlive() {
  try {
    return process.kill(hostPid, 0);
  } catch {
    return false;
  }
}

setInterval(() => {
  if (process.memoryUsage.rss() > maxBytes || !isHostAlive()) process.kill(process.pid, "SIGKILL");
}, CHECK_EVERY_MS);
