import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { packagePath } from "../package-files.ts";
import { commandForScript } from "./own-script.ts";

const WINDOWS = process.platform === "win32";

/** A process tree, by its id and what tells its members from strangers, or a folder. */
export type CleanupItem = `tree ${number} ${string}` | `folder ${string}`;

/** Unix finds a tree's members by a variable in their environment. Windows cannot, and goes by when they started. */
export const treeItem = (pid: number, mark: string, startedAt: number): CleanupItem =>
  `tree ${pid} ${WINDOWS ? startedAt : mark}`;

function startGuardian(): ChildProcess {
  const { command, args, env } = WINDOWS
    ? commandForScript(packagePath("src/runtime/processes/guardian.mjs"))
    : { command: "/bin/sh", args: [packagePath("src/runtime/processes/guardian.sh")], env: {} };
  const guardian = spawn(command, args, {
    env: { ...process.env, ...env },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    windowsHide: true,
  });
  guardian.on("error", () => {}).unref();
  // Under Bun the pipe is no socket, and has no `unref`.
  (guardian.stdin as Socket).on("error", () => {}).unref?.();
  return guardian;
}

/** Tells a small process what to clean up if Pi is killed. That process runs only while the list is not empty. */
export class Guardian {
  readonly #items = new Set<CleanupItem>();
  #process?: ChildProcess;

  watch(item: CleanupItem): void {
    this.#items.add(item);
    this.#sendItems();
  }

  forget(item: CleanupItem): void {
    if (this.#items.delete(item)) this.#sendItems();
  }

  /** Cleans one item up now, by the same script, which finishes even if Pi exits first. */
  clear(item: CleanupItem): void {
    this.#clearAs(item, item);
  }

  /** Ends what an exited process left running. On Windows its own id may already be another's, and must be spared. */
  clearAfterExit(tree: CleanupItem): void {
    this.#clearAs(tree, WINDOWS ? tree.replace("tree", "exited") : tree);
  }

  #clearAs(item: CleanupItem, line: string): void {
    if (!this.#items.has(item)) return;
    startGuardian().stdin?.end(`${line}\n`);
    this.forget(item);
  }

  #sendItems(): void {
    if (!this.#process?.stdin?.writable) this.#process = startGuardian();
    this.#process.stdin?.write(`${[...this.#items].join("\t")}\n`);
    if (this.#items.size === 0) this.#process.stdin?.end();
  }
}
