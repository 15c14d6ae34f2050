import { antigravity } from "../../../backends/antigravity/definition.ts";
import { type Artifact, artifacts, conversationFolder, readTranscript } from "../../../backends/antigravity/disk.ts";
import { plural } from "../../../core/text.ts";
import { type BackgroundTaskView, backgroundTasksOf } from "../../../features/chat/background-tasks.ts";
import type { ChatSession } from "../../../sessions/chat-session.ts";
import type { AgentChat } from "../chat/agent-chat.ts";
import type { Host } from "../host.ts";

/** What the current branch's agy conversation is running and has made, from the protocol and from disk. */
export class AgyOverview {
  readonly #host: Host;
  readonly chat: AgentChat;
  /** When each artifact had last been changed as the user saw it listed, by path. */
  readonly #seenArtifacts = new Map<string, number>();
  #hints = "";

  constructor(host: Host, chats: AgentChat[]) {
    this.#host = host;
    this.chat = chats.find(({ agent }) => agent.definition === antigravity) as AgentChat;
  }

  get session(): ChatSession | undefined {
    return this.chat.conversation.session;
  }

  get sessionId(): string | undefined {
    return this.session?.id ?? this.lastOnBranch;
  }

  /** After `/tree` this need not be the live conversation, and is the one that the next prompt goes to. */
  get lastOnBranch(): string | undefined {
    const replies = (this.#host.context()?.sessionManager.getBranch() ?? []).flatMap((entry) =>
      entry.type === "message" && entry.message.role === "assistant" && entry.message.provider === antigravity.provider
        ? (entry.message.responseId ?? [])
        : [],
    );
    return replies.at(-1);
  }

  get folder(): string | undefined {
    const { sessionId } = this;
    return sessionId === undefined ? undefined : conversationFolder(this.#host.runtime, sessionId);
  }

  /** Why the lists may be incomplete. */
  get notice(): string | undefined {
    if (this.sessionId === undefined) return undefined;
    const { folder } = this;
    if (!folder) return "agy's folder for this conversation was not found; its layout may have changed.";
    return readTranscript(folder)
      ? undefined
      : "agy's transcript is missing or in an unknown format, so commands and outcomes may be missing.";
  }

  tasks(): BackgroundTaskView[] {
    return backgroundTasksOf(this.folder, this.session);
  }

  artifacts(): Artifact[] {
    const { folder } = this;
    return folder ? artifacts(folder) : [];
  }

  markArtifactsSeen(): void {
    for (const { path, modifiedAt } of this.artifacts()) this.#seenArtifacts.set(path, modifiedAt);
    this.showHints();
  }

  showHintsBetweenTurns(): void {
    if (!this.chat.conversation.turn) this.showHints();
  }

  /** The lines above the editor. */
  showHints(): void {
    const ctx = this.#host.context();
    if (!ctx?.hasUI || (!this.session && this.#hints === "")) return;
    const running = this.tasks().filter(({ isRunning }) => isRunning).length;
    const changed = this.artifacts().filter(({ path, modifiedAt }) => this.#seenArtifacts.get(path) !== modifiedAt);
    const revised = changed.filter(({ path }) => this.#seenArtifacts.has(path)).length;
    const unseen = changed.length - revised;
    const hints = [
      running > 0 && `${plural(running, "agy task")} running: /agy-tasks`,
      unseen > 0 && `${plural(unseen, "new artifact")}: /agy-artifacts`,
      revised > 0 && `${plural(revised, "revised artifact")}: /agy-artifacts`,
    ].filter((hint) => hint !== false);
    if (hints.join() !== this.#hints) ctx.ui.setWidget("agy", hints.length > 0 ? hints : undefined);
    this.#hints = hints.join();
  }
}
