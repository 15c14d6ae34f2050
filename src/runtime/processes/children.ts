import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { whichCommandSync } from "which-command";
import type { Redactor } from "../../core/redactor.ts";
import type { Env } from "../../core/settings.ts";
import { tail } from "../../core/text.ts";
import { DAY_MS } from "../../core/time.ts";
import type { Environment } from "../environment.ts";
import { expand } from "../environment.ts";
import { Guardian, treeItem } from "./guardian.ts";

export interface Command {
  file: string;
  args: string[];
  cwd: string;
  /** Laid over Pi's environment. `undefined` removes a variable. */
  env: Env;
}

/** How a process ended. One that could not start has neither a code nor a signal. */
export interface Exit {
  code?: number;
  signal?: string;
  /** For messages, such as "exit code 1", "signal SIGKILL" or "ENOENT". */
  description: string;
}

const exitOf = (code?: number | null, signal?: string | null): Exit =>
  signal ? { signal, description: `signal ${signal}` } : { code: code ?? undefined, description: `exit code ${code}` };

export interface Child {
  readonly pid: number | undefined;
  readonly stdin: Writable;
  /** Its output, line by line. Not by `node:readline`, which also breaks at U+2028 and so cuts JSON in two. */
  lines(from: "stdout" | "stderr"): Readable;
  /** Has masked each line. A secret that is split between two messages is for their reader to mask. */
  readonly redactor: Redactor;
  readonly exited: Promise<Exit>;
  /** The end of what it wrote to stderr. */
  stderrTail(): string;
  /** Ends it and everything that it started. */
  end(): Promise<void>;
}

export interface PrivateFolder {
  readonly path: string;
  /** Removes the folder at `path` too, when this one is removed. */
  adopt(path: string): void;
  remove(): void;
}

/** Starts child processes and creates private folders. None of them outlives Pi. */
export class Children {
  readonly #environment: Environment;
  readonly #redactor: () => Redactor;
  readonly #guardian = new Guardian();

  constructor(environment: Environment, redactor: () => Redactor) {
    this.#redactor = redactor;
    this.#environment = environment;
  }

  /** The full path of a command, found as a shell would from Pi's folder, Windows shims included. */
  find(command: string): string | undefined {
    return whichCommandSync(expand(command, this.#environment), { path: this.#environment.env.PATH });
  }

  async spawn({ file, args, cwd, env }: Command): Promise<Child> {
    const { execa } = await import("execa");
    const mark = `PI_GEMINI_CHILD_${randomBytes(8).toString("hex")}`;
    const startedAt = Date.now();
    const subprocess = execa(file, args, {
      cwd,
      env: { ...this.#environment.env, ...env, [mark]: "1" },
      extendEnv: false,
      // Its own process group: the terminal's Ctrl+C is for Pi, and the group can be ended as one.
      detached: process.platform !== "win32",
      cleanup: false,
      buffer: false,
      reject: false,
    });
    const { pid, stdin, stderr } = subprocess;
    const tree = treeItem(pid ?? 0, mark, startedAt);
    if (pid) this.#guardian.watch(tree);

    // No credential gets past this point, whichever program quotes it.
    const redactor = this.#redactor();
    let stderrTail = "";
    stderr.setEncoding("utf8").on("data", (text: string) => {
      stderrTail = tail(redactor.text(stderrTail + text), 2000);
    });
    const exited = new Promise<Exit>((resolve) => {
      // Not execa's own promise, which also waits for pipes that a grandchild may hold open.
      subprocess.nodeChildProcess.once("exit", (code, signal) => resolve(exitOf(code, signal)));
      subprocess.then((result) =>
        resolve(result.code ? { description: result.code } : exitOf(result.exitCode, result.signal)),
      );
    });
    exited.then(() => this.#guardian.clearAfterExit(tree));
    const end = async (): Promise<void> => {
      this.#guardian.clear(tree);
      await exited;
    };
    const lines: Child["lines"] = (from) =>
      subprocess
        .readable({ from, binary: false, preserveNewlines: false })
        .map((line: string) => redactor.text(line))
        .on("error", () => {});
    return { pid, stdin, lines, redactor, exited, stderrTail: () => stderrTail, end };
  }

  /**
   * An empty folder of mode 0700. Names are reused, because Gemini CLI keeps a list of every folder that it has run
   * in. They are not in the shared temp folder, from whose parents the CLI would load anyone's `.env`.
   */
  privateFolder(): PrivateFolder {
    const parent = join(this.#environment.root, "run");
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    // A child sees its working directory with links resolved, and must know the folder by one name.
    const path = claimFolder(realpathSync(parent));
    const folders = [path];
    this.#guardian.watch(`folder ${path}`);
    return {
      path,
      adopt: (other) => {
        if (folders.includes(other) || !existsSync(other)) return;
        chmodSync(other, 0o700);
        folders.unshift(other);
        appendFileSync(join(path, ADOPTED_FILE), `${other}\0`);
        this.#guardian.watch(`folder ${other}`);
        // Moves it to the end of the list: once it is gone, another Pi may take its name and adopt the same folders.
        this.#guardian.forget(`folder ${path}`);
        this.#guardian.watch(`folder ${path}`);
      },
      remove: () => {
        for (const folder of folders.splice(0)) {
          this.#guardian.forget(`folder ${folder}`);
          rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
        }
      },
    };
  }
}

/** A guardian may still be at work on a dead Pi's folder, so one is only swept once it is clearly abandoned. */
const ABANDONED_AFTER_MS = DAY_MS;

/** Lists a private folder's adopted folders, for when the guardian dies along with Pi, as in a power cut. */
const ADOPTED_FILE = "adopted";

function removeAbandoned(folder: string): void {
  const list = join(folder, ADOPTED_FILE);
  const adopted = existsSync(list) ? readFileSync(list, "utf8").split("\0").slice(0, -1) : [];
  for (const path of [...adopted, folder]) rmSync(path, { recursive: true, force: true });
}

function claimFolder(parent: string): string {
  for (const name of readdirSync(parent)) {
    if (isAbandoned(join(parent, name))) removeAbandoned(join(parent, name));
  }
  for (let slot = 1; ; slot++) {
    const path = join(parent, `pi-gemini-${slot}`);
    // With `recursive`, the result says whether this call was the one that made the folder.
    if (!mkdirSync(path, { recursive: true, mode: 0o700 })) continue;
    writeFileSync(join(path, "owner"), `${process.pid} ${Date.now()}`);
    return path;
  }
}

function isAbandoned(folder: string): boolean {
  try {
    const [pid = 0, since = 0] = readFileSync(join(folder, "owner"), "utf8").split(" ").map(Number);
    return pid > 0 && Date.now() - since > ABANDONED_AFTER_MS && !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
