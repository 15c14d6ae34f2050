import * as fc from "fast-check";
import { expect, test } from "vitest";
import { type Activity, type AgentEvent, failed } from "../../../src/core/events.ts";
import { MAILBOX_LIMIT } from "../../../src/sessions/turn/mailbox.ts";
import { hadSideEffects } from "../../../src/sessions/turn/progress.ts";
import { begin, type Effect, step, type TurnInput, type TurnState } from "../../../src/sessions/turn/state.ts";

const crash = { kind: "crashed", message: "It crashed." } as const;
const done: AgentEvent = { type: "end", outcome: { status: "done" } };
const command = (id: string, status: Activity["status"]): Activity => ({
  id,
  tool: "run",
  kind: "command",
  title: id,
  status,
  paths: [],
  startedAt: 0,
});
const event = (attempt: number, event: AgentEvent): TurnInput => ({ type: "event", attempt, event });
const call = (attempt: number, id: string): TurnInput => ({
  type: "call",
  attempt,
  call: { id, name: "bash", args: {} },
});

/** Each move makes an input from the current attempt and the move's position. */
const MOVES = {
  opened: (attempt) => ({ type: "opened", attempt, content: [], isThinChat: false }),
  text: (attempt, index) => event(attempt, { type: "text", text: `${index},` }),
  call: (attempt, index) => call(attempt, `call-${index}`),
  withdraw: (attempt, index) => ({ type: "withdrawn", attempt, callId: `call-${index - 1}` }),
  command: (attempt, index) => event(attempt, { type: "activity", activity: command(`command-${index}`, "done") }),
  done: (attempt) => event(attempt, done),
  fail: (attempt) => event(attempt, failed(crash)),
  empty: (attempt) => event(attempt, failed({ kind: "empty", message: "No answer." })),
  stall: (attempt) => ({ type: "failed", attempt, failure: crash }),
  interrupted: (_, index) => ({ type: "interrupted", calls: [command(`interrupted-${index}`, "unknown")] }),
  "stale-opened": (attempt) => ({ type: "opened", attempt: attempt - 1, content: [], isThinChat: true }),
  "stale-call": (attempt, index) => call(attempt - 1, `stale-${index}`),
  "stale-done": (attempt) => event(attempt - 1, done),
  "stale-stall": (attempt) => ({ type: "failed", attempt: attempt - 1, failure: crash }),
  steered: () => ({ type: "steered", isQueued: () => true }),
  yield: () => ({ type: "yield" }),
  resume: () => ({ type: "resume", result: { content: [], isError: false }, steering: [] }),
  retry: () => ({ type: "retry", action: "restart" }),
  stop: () => ({ type: "stop", failure: crash }),
} satisfies Record<string, (attempt: number, index: number) => TurnInput>;
type Move = keyof typeof MOVES;

/** Plays moves against the reducer and then stops the turn. Pi calls again only while the turn is parked. */
function play(sequence: readonly Move[], acceptsPromptMidTurn = false) {
  let { state, effects } = begin(acceptsPromptMidTurn);
  const steps: { move: Move; before: TurnState; after: TurnState; effects: Effect[] }[] = [];
  const calls: string[] = [];
  let piCalls = 1;
  for (const [index, move] of [...sequence, "stop" as const].entries()) {
    const input: TurnInput = MOVES[move](state.attempt, index);
    if (input.type === "call") calls.push(input.call.id);
    if (move === "resume" && state.phase.name === "parked") piCalls++;
    const next = step(state, input);
    steps.push({ move, before: state, after: next.state, effects: next.effects });
    state = next.state;
    effects = [...effects, ...next.effects];
  }
  const of = (...types: Effect["type"][]) => effects.filter(({ type }) => types.includes(type)) as any[];
  return { state, effects, steps, calls, piCalls, of };
}

const anyOrder = fc.array(
  fc.oneof(
    { arbitrary: fc.constantFrom<Move>("opened", "text", "call", "resume", "retry"), weight: 3 },
    { arbitrary: fc.constantFrom(...(Object.keys(MOVES) as Move[])), weight: 2 },
  ),
  { maxLength: 50, size: "max" },
);
const check = (holds: (run: ReturnType<typeof play>) => void) =>
  fc.assert(
    fc.property(anyOrder, fc.boolean(), (sequence, acceptsPromptMidTurn) =>
      holds(play(sequence, acceptsPromptMidTurn)),
    ),
    { seed: 20261225, numRuns: 3000 },
  );

test("each of Pi's calls ends exactly once, and nothing is shown after the turn's end", () =>
  check(({ of, piCalls, effects, state }) => {
    expect(state.phase.name).toBe("over");
    expect(of("park", "finish")).toHaveLength(piCalls);
    const end = effects.findIndex(({ type }) => type === "finish");
    if (end >= 0)
      expect(effects.slice(end + 1).filter(({ type }) => type !== "refuse")).toMatchObject([{ type: "close" }]);
  }));

test("no call is answered twice or never, and a stale one never reaches Pi", () =>
  check(({ of, calls }) => {
    expect(
      of("answer", "refuse")
        .map(({ callId }) => callId)
        .sort(),
    ).toEqual(calls.sort());
    const handed = of("park").flatMap(({ call }) => call?.id ?? []);
    expect(new Set(handed).size).toBe(handed.length);
    expect(handed.filter((id) => id.startsWith("stale"))).toEqual([]);
    for (const { callId } of of("answer")) expect(handed).toContain(callId);
  }));

test("text is shown in order, and never twice", () =>
  check(({ of }) => {
    const shown = of("show").flatMap(({ event }) => (event.text ?? "").split(",").filter(Boolean).map(Number));
    expect(shown).toEqual([...new Set(shown)].sort((a, b) => a - b));
  }));

test("the turn closes exactly once, and afterwards only refuses calls", () =>
  check(({ of, effects }) => {
    expect(of("close")).toHaveLength(1);
    expect(effects.findLast(({ type }) => type !== "refuse").type).toBe("close");
  }));

test("every prompted session is abandoned or finishes before another opens or the turn closes", () =>
  check(({ of }) => {
    const events = of("open", "prompt", "abandon", "commit", "close").map(({ type }) => `${type} `);
    expect(events.join("")).toMatch(
      /^(open ((prompt )+abandon )?)*(open (prompt )+commit |(?<=abandon )commit )?close $/,
    );
  }));

test("Pi's message is written to only while it is open", () =>
  check(({ steps }) => {
    let isOpen = true;
    for (const { move, before, effects } of steps) {
      if (move === "resume" && before.phase.name === "parked") isOpen = true;
      for (const { type } of effects.filter(({ type }) => ["show", "park", "finish", "recover"].includes(type))) {
        expect(isOpen).toBe(true);
        isOpen = type === "show" || type === "recover";
      }
    }
  }));

test("an input from an earlier attempt changes nothing", () =>
  check(({ steps }) => {
    for (const { before, after, effects } of steps.filter(({ move }) => move.startsWith("stale"))) {
      expect(after).toBe(before);
      expect(effects.every(({ type }) => type === "refuse")).toBe(true);
    }
  }));

test("no side effect is forgotten, even one reported while parked or in an earlier attempt", () =>
  check(({ steps, state, of }) => {
    const ranCommand = steps.some(
      ({ move, before }) => move === "command" && ["streaming", "parked"].includes(before.phase.name),
    );
    const interrupted = steps.filter(({ move }) => move === "interrupted").length;
    expect(hadSideEffects(state.progress)).toBe(ranCommand || interrupted > 0 || of("park").some(({ call }) => call));
    expect(state.progress.interruptedCalls).toHaveLength(interrupted);
    expect(state.progress.restarts).toBe(of("open").length - 1);
  }));

test("steering ends a message early only for an agent that takes a prompt in mid-turn, or after a tool", () =>
  check(({ steps }) => {
    for (const { move, after, effects } of steps) {
      const mayYield = move === "command" || (after.acceptsPromptMidTurn && (move === "steered" || move === "opened"));
      if (effects.some(({ type }) => type === "checkSteering")) expect(mayYield).toBe(true);
    }
  }));

test("steering that arrives while the session opens is checked once it has been prompted", () => {
  const { effects } = play(["steered", "opened"], true);
  expect(effects.slice(0, 3).map(({ type }) => type)).toEqual(["open", "prompt", "checkSteering"]);
});

test("a steering prompt forgets the first prompt's end and its tools", () => {
  const { of } = play(["opened", "command", "yield", "done", "resume", "empty"], true);
  expect(of("prompt")).toHaveLength(2);
  expect(of("commit")).toEqual([]);
  expect(of("finish")).toMatchObject([{ failure: { kind: "empty" } }]);
});

test("what the agent says while parked is delivered when Pi returns", () => {
  const { of } = play(["opened", "call", "text", "text", "call", "done", "resume", "resume"]);
  expect(of("show").map(({ event }) => event.text)).toEqual(["2,3,"]);
  expect(of("finish")).toEqual([{ type: "finish" }]);
});

test("the mailbox is bounded: a flood abandons the attempt and refuses its calls", () => {
  const { of } = play(["opened", ...Array(MAILBOX_LIMIT + 2).fill("call"), "resume"]);
  expect(of("refuse")).toHaveLength(MAILBOX_LIMIT + 1);
  expect(of("recover")).toHaveLength(1);
});
