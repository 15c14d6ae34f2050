// The rules of a turn, as a pure reducer. An agent's turn outlives the Pi calls that display it: it is parked while
// Pi runs a bridged tool, and what the agent sends meanwhile waits in a mailbox.
import type { BridgeResult } from "../../core/bridge.ts";
import { type Activity, type AgentEvent, type Content, failed, isOver } from "../../core/events.ts";
import { type Failure, withAdvice } from "../../core/failure.ts";
import type { ToolCall } from "../request.ts";
import { append, type Mail, type Mailbox, outcomeIn } from "./mailbox.ts";
import {
  afterFinishedCall,
  afterNativeCall,
  afterRetry,
  NO_PROGRESS,
  type RetryAction,
  type TurnProgress,
} from "./progress.ts";

/** Pi's message has ended, and the turn waits for Pi's next call. */
interface Parked {
  name: "parked";
  /** The call that Pi is running. Absent when the message was ended to let steering in. */
  heldCall?: ToolCall;
  mailbox: Mailbox;
}

type Phase =
  { name: "opening" } | { name: "streaming" } | Parked | { name: "recovering"; failure: Failure } | { name: "over" };

export interface TurnState {
  phase: Phase;
  /** Counts from 1. Inputs that carry an earlier number come from an abandoned session, and are dropped. */
  attempt: number;
  /** What the agent has done since it was last prompted. */
  prompt: { hasEnded: boolean; hasUsedTool: boolean };
  progress: TurnProgress;
  acceptsPromptMidTurn: boolean;
  /** On a personal sign-in only a person may send a prompt, so nothing is retried. */
  isThinChat: boolean;
  /** Set from when the user steers until Pi's next call. The reducer never calls it: see `checkSteering`. */
  isSteeringQueued?: () => boolean;
}

export type TurnInput =
  /** The attempt's session is ready to be sent `content`. */
  | { type: "opened"; attempt: number; content: Content[]; isThinChat: boolean }
  | (Mail & { attempt: number })
  /** The agent has given up on a bridged call. */
  | { type: "withdrawn"; attempt: number; callId: string }
  /** The session could not be opened, or the agent missed a deadline. */
  | { type: "failed"; attempt: number; failure: Failure }
  /** The agent's own calls that were still running when its session was abandoned. */
  | { type: "interrupted"; calls: Activity[] }
  /** The user has sent steering, which Pi queues until its current message ends. */
  | { type: "steered"; isQueued: () => boolean }
  /** Steering is in Pi's queue, so Pi's message should end now. */
  | { type: "yield" }
  /** Pi calls again, with the held call's result, the user's steering, or both. */
  | { type: "resume"; result?: BridgeResult; steering: Content[] }
  | { type: "retry"; action: RetryAction }
  | { type: "stop"; failure: Failure };

export type Effect =
  /** Get a session. Leads to `opened` or `failed`. */
  | { type: "open"; attempt: number }
  | { type: "prompt"; content: Content[] }
  | { type: "show"; event: AgentEvent }
  /** Leads to `yield` if the steering is still queued. The user or an extension may have taken it back. */
  | { type: "checkSteering"; isQueued: () => boolean }
  /** End Pi's message, with a tool call or for steering. */
  | { type: "park"; call?: ToolCall }
  | { type: "answer"; callId: string; result: BridgeResult }
  | { type: "refuse"; callId: string }
  /** Cancel the attempt's session. Leads to `interrupted`. */
  | { type: "abandon"; hasPromptEnded: boolean }
  /** Record that the session holds exactly Pi's transcript, so that the next turn can continue it. */
  | { type: "commit" }
  /** Decide what to do about a failure. Leads to `retry` or `stop`. */
  | { type: "recover"; failure: Failure }
  /** End Pi's message for the last time. */
  | { type: "finish"; failure?: Failure }
  /** Release all that the turn holds. */
  | { type: "close"; outcome: Failure["kind"] | "done" };

export interface Transition {
  state: TurnState;
  effects: Effect[];
}

const NEW_PROMPT: TurnState["prompt"] = { hasEnded: false, hasUsedTool: false };

const MAILBOX_FULL: Failure = {
  kind: "crashed",
  ...withAdvice("The agent kept working while Pi ran a tool, and was stopped.", "Send it again."),
};

export function begin(acceptsPromptMidTurn: boolean): Transition {
  const initial = { prompt: NEW_PROMPT, progress: NO_PROGRESS, acceptsPromptMidTurn, isThinChat: false };
  return enter({ ...initial, attempt: 1 }, { name: "opening" }, { type: "open", attempt: 1 });
}

export function step(state: TurnState, input: TurnInput): Transition {
  const { phase } = state;
  if ("attempt" in input && input.attempt !== state.attempt) return ignore(state, input);
  switch (input.type) {
    case "opened": {
      if (phase.name !== "opening") return ignore(state, input);
      const next = prompt({ ...state, isThinChat: input.isThinChat }, input.content);
      return state.acceptsPromptMidTurn ? checkSteering(next) : next;
    }
    case "event":
    case "call":
      if (phase.name === "streaming") return deliver(record(state, input), input);
      return phase.name === "parked" ? buffer(record(state, input), phase, input) : ignore(state, input);
    case "withdrawn":
      return phase.name === "parked" ? withdraw(state, phase, input.callId) : ignore(state, input);
    case "failed":
      return phase.name === "opening" || phase.name === "streaming" ? fail(state, input.failure) : ignore(state, input);
    case "interrupted":
      return { state: { ...state, progress: input.calls.reduce(afterNativeCall, state.progress) }, effects: [] };
    case "steered": {
      // An agent that takes no prompt in mid-turn is left to work until its next tool call ends.
      const next: Transition = { state: { ...state, isSteeringQueued: input.isQueued }, effects: [] };
      return state.acceptsPromptMidTurn ? checkSteering(next) : next;
    }
    case "yield":
      if (phase.name !== "streaming") return ignore(state, input);
      return enter(state, { name: "parked", mailbox: [] }, { type: "park" });
    case "resume":
      if (phase.name !== "parked") return ignore(state, input);
      return resume({ ...state, isSteeringQueued: undefined }, phase, input.result, input.steering);
    case "retry": {
      if (phase.name !== "recovering") return ignore(state, input);
      const [attempt, progress] = [state.attempt + 1, afterRetry(state.progress, input.action, phase.failure)];
      return enter({ ...state, attempt, progress }, { name: "opening" }, { type: "open", attempt });
    }
    case "stop":
      return stop(state, input.failure);
  }
}

function enter(state: Omit<TurnState, "phase">, phase: Phase, ...effects: Effect[]): Transition {
  return { state: { ...state, phase }, effects };
}

/** The agent waits for an answer to every call, so even an ignored one is refused. */
const ignore = (state: TurnState, input: TurnInput): Transition => ({ state, effects: refusals([input]) });

const refusals = (inputs: readonly (TurnInput | Mail)[]): Effect[] =>
  inputs.flatMap((input) => (input.type === "call" ? [{ type: "refuse", callId: input.call.id }] : []));

const abandon = ({ phase, prompt }: TurnState): Effect[] =>
  phase.name === "streaming" || phase.name === "parked" ? [{ type: "abandon", hasPromptEnded: prompt.hasEnded }] : [];

const prompt = (state: TurnState, content: Content[]): Transition =>
  enter({ ...state, prompt: NEW_PROMPT }, { name: "streaming" }, { type: "prompt", content });

function checkSteering({ state, effects }: Transition): Transition {
  const isQueued = state.phase.name === "streaming" && state.isSteeringQueued;
  return { state, effects: isQueued ? [...effects, { type: "checkSteering", isQueued }] : effects };
}

/** Notes what the agent has done as soon as it is reported, since mail in a parked turn may never be delivered. */
function record(state: TurnState, mail: Mail): TurnState {
  if (mail.type === "call") return state;
  const { event } = mail;
  if (event.type === "end") return { ...state, prompt: { ...state.prompt, hasEnded: true } };
  if (event.type !== "activity" || !isOver(event.activity)) return state;
  return {
    ...state,
    prompt: { ...state.prompt, hasUsedTool: state.prompt.hasUsedTool || event.activity.status === "done" },
    progress: afterNativeCall(state.progress, event.activity),
  };
}

function deliver(state: TurnState, mail: Mail): Transition {
  if (mail.type === "call") {
    const { call } = mail;
    const progress = afterFinishedCall(state.progress, call.name);
    return enter({ ...state, progress }, { name: "parked", heldCall: call, mailbox: [] }, { type: "park", call });
  }
  const { event } = mail;
  if (event.type !== "end") {
    const shown: Transition = { state, effects: [{ type: "show", event }] };
    return event.type === "activity" && isOver(event.activity) ? checkSteering(shown) : shown;
  }
  if (event.outcome.status === "failed") return fail(state, event.outcome.failure);
  return enter(state, { name: "over" }, { type: "commit" }, { type: "finish" }, { type: "close", outcome: "done" });
}

function buffer(state: TurnState, parked: Parked, mail: Mail): Transition {
  if (outcomeIn(parked.mailbox)) return { state, effects: refusals([mail]) };
  const mailbox = append(parked.mailbox, mail);
  if (mailbox) return enter(state, { ...parked, mailbox });
  const end: Mail = { type: "event", event: failed(MAILBOX_FULL) };
  return enter(state, { ...parked, mailbox: [end] }, ...abandon(state), ...refusals([...parked.mailbox, mail]));
}

/** A call that is still in the mailbox never runs. One that Pi already has is left to finish. */
function withdraw(state: TurnState, parked: Parked, callId: string): Transition {
  const isWithdrawn = (mail: Mail): boolean => mail.type === "call" && mail.call.id === callId;
  const mailbox = parked.mailbox.filter((mail) => !isWithdrawn(mail));
  return enter(state, { ...parked, mailbox }, ...refusals(parked.mailbox.filter(isWithdrawn)));
}

function resume(
  state: TurnState,
  { heldCall, mailbox }: Parked,
  result: BridgeResult | undefined,
  steering: Content[],
): Transition {
  const streaming: Phase = { name: "streaming" };
  const hasUsedTool = state.prompt.hasUsedTool || (heldCall !== undefined && result !== undefined);
  const answered = { ...state, prompt: { ...state.prompt, hasUsedTool } };
  const callId = heldCall?.id;
  const answers: Effect[] = callId ? [result ? { type: "answer", callId, result } : { type: "refuse", callId }] : [];
  const outcome = outcomeIn(mailbox);
  if (outcome?.status === "failed" || (heldCall && steering.length === 0)) {
    return drain(enter(answered, streaming, ...answers), mailbox);
  }
  const steered = prompt(state, steering);
  // The first prompt's end is dropped: the turn now ends with the steering prompt's.
  return drain({ ...steered, effects: [...answers, ...steered.effects] }, outcome ? mailbox.slice(0, -1) : mailbox);
}

/** Delivers buffered mail. A tool call among it parks the turn again, and the rest goes into the new mailbox. */
function drain(start: Transition, mailbox: Mailbox): Transition {
  let { state } = start;
  const effects = [...start.effects];
  for (const mail of mailbox) {
    const next = state.phase.name === "parked" ? buffer(state, state.phase, mail) : deliver(state, mail);
    state = next.state;
    effects.push(...next.effects);
  }
  return { state, effects };
}

function fail(state: TurnState, failure: Failure): Transition {
  if (failure.kind !== "empty") {
    return enter(state, { name: "recovering", failure }, ...abandon(state), { type: "recover", failure });
  }
  // An empty reply is not retried here: the continuation hook asks again, where the user can see it. An agent may
  // forget a prompt whose reply was empty (Gemini CLI 0.72 does), unless it got as far as a tool.
  const commit: Effect[] = state.prompt.hasUsedTool ? [{ type: "commit" }] : [];
  const ending: Effect[] = [
    { type: "finish", failure },
    { type: "close", outcome: failure.kind },
  ];
  return enter(state, { name: "over" }, ...abandon(state), ...commit, ...ending);
}

function stop(state: TurnState, failure: Failure): Transition {
  const { phase } = state;
  if (phase.name === "over") return { state, effects: [] };
  const close: Effect = { type: "close", outcome: failure.kind };
  if (phase.name !== "parked")
    return enter(state, { name: "over" }, ...abandon(state), { type: "finish", failure }, close);
  // Pi's message has already ended, so there is none to finish.
  const held: Mail[] = phase.heldCall ? [{ type: "call", call: phase.heldCall }] : [];
  return enter(state, { name: "over" }, ...abandon(state), ...refusals([...held, ...phase.mailbox]), close);
}
