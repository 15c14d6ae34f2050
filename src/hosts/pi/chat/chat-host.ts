import { resolve, sep } from "node:path";
import type { AgentDefinition } from "../../../backends/agent.ts";
import type { Activity } from "../../../core/events.ts";
import { clip, oneLine } from "../../../core/text.ts";
import { knownModels } from "../../../features/chat/models.ts";
import type { ChatHost } from "../../../sessions/request.ts";
import { CARD, CARD_START, headingOf, NOTICE, type NoticeEntry, toCardEntry } from "../entries/cards.ts";
import type { Host } from "../host.ts";
import type { SessionLimits } from "../session/limits.ts";
import type { Approvals } from "./approvals.ts";
import type { Dialogs } from "./dialogs.ts";
import { writeToSession } from "./session-file.ts";

export interface ChatUi {
  dialogs: Dialogs;
  approvals: Approvals;
  limits: SessionLimits;
  onRunning(): void;
  beforeCard(activity: Activity): void;
  /** Sends words that the user has typed in a dialog as their next message. */
  sendTyped(provider: string, words: string): Promise<void>;
}

/** Names a file inside the project by its path from there, as Pi's own tools do. */
function relativeTo(cwd: string | undefined, activity: Activity): Activity {
  const { kind, title } = activity;
  const isInside = ["read", "edit", "find"].includes(kind) && cwd !== undefined && title.startsWith(cwd + sep);
  return isInside ? { ...activity, title: title.slice(cwd.length + 1) || "." } : activity;
}

/** The folder comes first, so that no line of the command can pass for it. */
function forApproval(activity: Activity, cwd: string): Activity {
  const { folder, title } = activity;
  if (folder === undefined) return relativeTo(cwd, activity);
  return { ...activity, title: `In ${resolve(cwd, folder).replaceAll("\n", "\\n")}:\n${title}` };
}

/** The user's own chat: it can show cards, ask the user and work in the project. */
export function userChatHost(
  host: Host,
  agent: AgentDefinition,
  { dialogs, approvals, limits, onRunning, beforeCard, sendTyped }: ChatUi,
): ChatHost {
  let shown: string | undefined;
  const append = (type: string, data: unknown): boolean => writeToSession(host, () => host.pi.appendEntry(type, data));
  const inProject = (activity: Activity): Activity => relativeTo(host.context()?.cwd, activity);
  const working = (text?: string): void => {
    if (text !== shown) host.context()?.ui.setWorkingMessage(text && `${clip(oneLine(text), 120)}…`);
    shown = text;
  };
  return {
    ...sideCallHost(host, agent),
    isSideCall: false,
    isWatched: () => host.context()?.mode === "tui",
    allowsImages: () => host.context() !== undefined && !host.pi.getSettings().images?.blockImages,
    sessionFile: () => host.context()?.sessionManager.getSessionFile(),
    limits: () => limits.current(),
    sayInTranscript(text) {
      append(NOTICE, { version: 1, text } satisfies NoticeEntry);
      // Only the TUI draws entries.
      if (host.context()?.mode !== "tui") host.say(text, "warning");
    },
    working,
    noteStart: (activity) => append(CARD_START, toCardEntry({ ...inProject(activity), diff: undefined })),
    showCard(activity) {
      if (!host.context()) return;
      beforeCard(activity);
      append(CARD, toCardEntry(inProject(activity)));
    },
    showRunning(activities: Activity[]) {
      const latest = activities.at(-1);
      working(latest && headingOf(inProject(latest)).join(" "));
      onRunning();
    },
    approve: (activity, launched, signal) =>
      approvals.approve(forApproval(activity, launched.cwd), launched, signal, (words) =>
        sendTyped(agent.provider, words),
      ),
    ask: (...question) => dialogs.ask(...question),
    choose: dialogs.choose,
    askAboutEndpoint: host.askAboutEndpoint,
  };
}

/** A summary or another extension's call: it shows nothing, asks nothing and sees no project. */
export function sideCallHost(host: Host, agent: AgentDefinition): ChatHost {
  return {
    isSideCall: true,
    isWatched: () => false,
    allowsImages: () => false,
    backoffMs: host.backoffMs,
    models: () => knownModels(host.runtime, agent).map(({ id }) => id),
    limits: async () => undefined,
    say: host.say,
    sayInTranscript() {},
    working() {},
    noteStart() {},
    showCard() {},
    showRunning() {},
    approve: async () => false,
    ask: async () => undefined,
    choose: async () => undefined,
  };
}
