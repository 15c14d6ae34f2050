// What may be sent on a personal Google sign-in: a person's own words, and nothing else. No setting changes this.

import { API_KEY_ROUTE } from "../accounts/sign-in.ts";
import type { Content } from "../core/events.ts";
import { CANCELLED, FailureError } from "../core/failure.ts";
import { type Checkpoint, unseenMessages } from "./checkpoint.ts";
import type { ChatDeps, ChatRequest } from "./request.ts";

const ACCEPTED_KEY = "thin-chat-accepted";
const NOTICE = `You are on a personal Google sign-in.
Google lets a person drive agy from another client, but not another agent, and has suspended accounts over third-party use. So only what you type is sent: none of Pi's instructions, tools or history. Google has not ruled on Pi, and the risk is yours.
Terms: https://antigravity.google/terms
FAQ: https://antigravity.google/docs/faq
An API key avoids the question and unlocks everything: set GEMINI_API_KEY, then`;
const [ACCEPT, DECLINE] = ["I accept the risk", "Send nothing"];

function refuse(what: string): never {
  throw new FailureError({ kind: "refused", message: `On a personal Google sign-in, ${what}.`, fix: API_KEY_ROUTE });
}

/** The words to send, once the user has accepted Google's position. Throws for anything that a person did not type. */
export async function admitThinChat({ host, runtime, backend }: ChatDeps, request: ChatRequest): Promise<Content[]> {
  if (host.isSideCall) refuse(`${backend.label} writes no summaries and takes no calls from extensions`);
  if (!host.isWatched()) refuse(`${backend.label} runs only in Pi's TUI, with a person typing`);
  if (request.typed.length === 0) {
    refuse("only words that you typed are sent, not a template's, a skill's or an extension's");
  }
  if (!runtime.store.get(ACCEPTED_KEY)) {
    // Declining comes first, so that a stray Enter accepts nothing.
    if ((await host.choose(`${NOTICE} ${runtime.commandFor(API_KEY_ROUTE)}`, [DECLINE, ACCEPT])) !== ACCEPT) {
      refuse("nothing is sent until you accept the notice");
    }
    runtime.store.set(ACCEPTED_KEY, new Date().toISOString());
  }
  return request.typed;
}

/** Whether to continue the agent's session. It cannot be rewound or rebuilt, so on another branch the user decides. */
export async function continuesThinChat(
  { host, backend: { label } }: ChatDeps,
  request: ChatRequest,
  checkpoint: Checkpoint | undefined,
): Promise<boolean> {
  const unseen = checkpoint ? unseenMessages(checkpoint, request.messages) : request.messages;
  if (unseen) {
    if (unseen.some(({ role }) => role === "assistant")) {
      host.say(
        `${label} has not seen all of this chat: on a personal sign-in, Pi's history is not sent to it.`,
        "info",
      );
    }
    return checkpoint !== undefined;
  }
  const title = `This branch is not where ${label}'s conversation stands. ${label} cannot rewind, and on a personal sign-in Pi's history is not sent to it.`;
  const goOn = `Go on: ${label} remembers the other branch too`;
  const choice = await host.choose(title, [goOn, `Start afresh: ${label} remembers nothing`]);
  if (choice === undefined) throw new FailureError(CANCELLED);
  return choice === goOn;
}
