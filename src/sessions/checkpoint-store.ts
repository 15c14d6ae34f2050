import type { AgentSession } from "../core/session.ts";
import type { Checkpoint } from "./checkpoint.ts";
import type { ChatDeps } from "./request.ts";
import { removeSavedLog, saveLog } from "./saved-logs.ts";

export const checkpointName = (sessionId: string): string => `checkpoint:${sessionId}`;

/** The checkpoint from which a new process can pick up the session with this id. */
export function storedCheckpoint({ runtime, host }: ChatDeps, sessionId: string | undefined): Checkpoint | undefined {
  return sessionId === undefined || host.isSideCall ? undefined : runtime.store.get(checkpointName(sessionId));
}

/** Stores one session's checkpoints, so that the session outlives its process. */
export class CheckpointStore {
  readonly #deps: ChatDeps;
  readonly #session: AgentSession;
  /** The session whose saved log this one was loaded from, until it has saved its own. */
  #loadedFrom?: string;

  constructor(deps: ChatDeps, session: AgentSession, resumed?: Checkpoint) {
    this.#deps = deps;
    this.#session = session;
    if (!resumed || resumed.sessionId === session.id) return;
    // Pi's replies will carry the new id, which must lead to the old log for now.
    this.#loadedFrom = resumed.sessionId;
    deps.runtime.store.set(checkpointName(session.id), resumed);
  }

  /** A session that is resumed in place needs its latest checkpoint. One loaded from a copy needs its last clean one. */
  save(checkpoint: Checkpoint): void {
    const { backend, runtime, host } = this.#deps;
    if (host.isSideCall) return;
    if (backend.resumesSessions || (checkpoint.isClean && this.#saveLog(checkpoint))) {
      runtime.store.set(checkpointName(this.#session.id), checkpoint);
    }
  }

  #saveLog(checkpoint: Checkpoint): boolean {
    const { runtime, host } = this.#deps;
    try {
      const [log, owner] = [this.#session.logFile?.(), host.sessionFile?.()];
      // A chat that Pi does not save leaves nothing on disk.
      if (!log || !owner) return false;
      saveLog(runtime, checkpoint, log, owner);
      if (this.#loadedFrom) removeSavedLog(runtime.root, this.#loadedFrom, owner);
      this.#loadedFrom = undefined;
      return true;
    } catch (error) {
      // A full disk must not fail the turn. Without the copy, a new process gets the history as text.
      runtime.trace("log.unsaved", { code: (error as NodeJS.ErrnoException).code });
      return false;
    }
  }
}
