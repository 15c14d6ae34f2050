// guardian.sh for Windows, which has no sh and no process groups. Its lines hold "folder PATH" items,
// "tree PID STARTED" for a process that may be running, and "exited PID STARTED" for one whose id may be another's by now.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { text } from "node:stream/consumers";

const LIST_PROCESSES =
  "Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object " +
  "{ $_.ProcessId, $_.ParentProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds() -join ' ' }";
/** Windows stamps a process by a clock that ticks every 16 ms. */
const CLOCK_SLACK_MS = 20;

const run = (file, args) => spawnSync(file, args, { windowsHide: true, encoding: "utf8", timeout: 20_000 });
const endTree = (pid) => run("taskkill", ["/pid", String(pid), "/t", "/f"]);

function listProcesses() {
  const { stdout } = run("powershell", ["-NoProfile", "-NonInteractive", "-Command", LIST_PROCESSES]);
  return (stdout ?? "").split("\n").map((line) => {
    const [pid, parent, started] = line.split(" ").map(Number);
    return { pid, parent, started };
  });
}

/** A child keeps its dead parent's id. Ids are reused, so only those born while the id was ours are its children. */
function orphansOf(root, processes) {
  const reusedAt = processes.find(({ pid }) => pid === root.pid)?.started ?? Number.POSITIVE_INFINITY;
  return processes.filter(
    ({ parent, started }) => parent === root.pid && started >= root.started - CLOCK_SLACK_MS && started < reusedAt,
  );
}

const items = (await text(process.stdin)).split("\n").at(-2)?.split("\t") ?? [];
const roots = items.flatMap((item) => {
  const [kind, pid, started] = item.split(" ");
  return kind === "tree" || kind === "exited" ? [{ kind, pid: Number(pid), started: Number(started) }] : [];
});

for (const { kind, pid } of roots) if (kind === "tree") endTree(pid);
// taskkill finds nothing below a process that has gone, such as the cmd.exe that ran an npm shim.
const processes = roots.length > 0 ? listProcesses() : [];
for (const { pid } of roots.flatMap((root) => orphansOf(root, processes))) endTree(pid);

for (const item of items.filter((item) => item.startsWith("folder "))) {
  rmSync(item.slice("folder ".length), { recursive: true, force: true, maxRetries: 5 });
}
