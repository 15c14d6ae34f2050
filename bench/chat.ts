import { setTimeout as sleep } from "node:timers/promises";
import { toMessages } from "../src/hosts/pi/chat/transcript.ts";
import { digestMessages, plan } from "../src/sessions/checkpoint.ts";
import { replay } from "../src/sessions/replay.ts";
import { addOtherProvider, CHAT_MODES, type ChatMode, chatSettings, isDelta } from "../test/support/chat.ts";
import { say, unfinished } from "../test/support/gemini-api.ts";
import { type PiOptions, runPi, startPi } from "../test/support/pi.ts";
import { PACKAGE, type Sandbox, write } from "../test/support/sandbox.ts";
import {
  firstText,
  GOOGLE,
  inSandbox,
  interleave,
  LATENCY_MS,
  LINEAR,
  type Row,
  ratio,
  residentMb,
  timed,
} from "./measure.ts";

const BARE: PiOptions = { model: GOOGLE, extensions: [] };
/** Bare Pi has no gemini_* tools, so the comparison of bytes gives both sides the same four. */
const SAME_TOOLS = ["--tools", "read,bash,edit,write"];
const PROMPT = "q".repeat(80);
/** Counting, since in `native` mode the CLI stops text that repeats. */
const ANSWER = say(Array.from({ length: 250 }, (_, index) => `${index + 100} `).join(""));

/** The most that each mode may cost. `native` sends the CLI's own prompt and tools, so its size is not ours to set. */
const TARGETS: Record<ChatMode, Record<string, number>> = {
  direct: { firstBytes: 1.02, laterBytes: 1.02, warm: 1.02, cold: 1.25, clis: 0, childrenMb: 0 },
  pi: { firstBytes: 1.25, laterBytes: 1.1, warm: 1.05, cold: 4.5, clis: 1, childrenMb: 320 },
  native: { clis: 1 },
};

const inEachMode = (measure: (mode: ChatMode) => Promise<Row[]>) => async (): Promise<Row[]> => {
  const rows: Row[] = [];
  for (const mode of CHAT_MODES) rows.push(...(await measure(mode)).map((row) => ({ ...row, mode })));
  return rows;
};

export const conversation = inEachMode((mode) =>
  inSandbox({ script: () => ANSWER, settings: chatSettings({ tools: mode }) }, async (box) => {
    const target = TARGETS[mode];
    const [bare, ours] = [startPi(box, { ...BARE, args: SAME_TOOLS }), startPi(box, { args: SAME_TOOLS })];
    const bytesOfTurn = async (pi) => {
      const before = box.api.requests.length;
      await pi.ask(PROMPT);
      const requests = box.api.requests.slice(before);
      return { bytes: requests.reduce((sum, { bytes }) => sum + bytes, 0), calls: requests.length };
    };
    const turns = [];
    for (let turn = 0; turn < 20; turn++) turns.push([await bytesOfTurn(bare), await bytesOfTurn(ours)]);

    const [bareInstant, oursInstant] = await interleave(
      19,
      () => firstText(bare, PROMPT),
      () => firstText(ours, PROMPT),
    );
    box.api.script = () => ({ ...ANSWER, delayMs: LATENCY_MS });
    const [bareMs, oursMs] = await interleave(
      15,
      () => firstText(bare, PROMPT),
      () => firstText(ours, PROMPT),
    );
    const children = box.processes().filter(({ pid }) => pid !== bare.pid && pid !== ours.pid);
    const memory = children.reduce((sum, { pid }) => sum + residentMb(pid), 0);
    const clis = box.clis().length;
    const withOurTools = await bytesOfTurn(startPi(box));
    return [
      ratio("Request bytes, turn 1", turns[0][1].bytes, turns[0][0].bytes, "bytes", target.firstBytes),
      ratio("Request bytes, turn 20", turns[19][1].bytes, turns[19][0].bytes, "bytes", target.laterBytes),
      ratio(
        "Request bytes, turn 1, with the gemini_* tools offered too",
        withOurTools.bytes,
        turns[0][0].bytes,
        "bytes",
      ),
      {
        name: "Model calls for a plain turn",
        value: Math.max(...turns.map(([, { calls }]) => calls)),
        unit: "",
        atMost: 1,
      },
      ratio("Warm first text", oursMs, bareMs, "ms", target.warm),
      ratio("Warm first text, instant API", oursInstant, bareInstant, "ms"),
      { name: "CLI processes while chatting", value: clis, unit: "", atMost: target.clis },
      { name: "Memory of all children, after 56 turns", value: memory, unit: " MB", atMost: target.childrenMb },
    ];
  }),
);

/** Each program keeps its compile cache where it would for a user. */
const OWN_CACHES = { NODE_COMPILE_CACHE: undefined };

const timedRun = (box: Sandbox, options: PiOptions) => (): Promise<number> =>
  timed(async () => {
    const { exitCode, stderr } = await runPi(box, PROMPT, options);
    if (exitCode !== 0) throw new Error(stderr);
  });

export const coldStart = inEachMode((mode) =>
  inSandbox({ env: OWN_CACHES, settings: chatSettings({ tools: mode }) }, async (box) => {
    // The pause lets the guardian finish, so that it does not weigh on the next run.
    const ours = () => timedRun(box, {})().finally(() => sleep(300));
    const [bare, cold] = await interleave(mode === "direct" ? 21 : 5, timedRun(box, BARE), ours);
    return [ratio("Cold pi -p", cold, bare, "ms", TARGETS[mode].cold)];
  }),
);

export const printMode = (): Promise<Row[]> =>
  inSandbox({ env: OWN_CACHES }, async (box) => {
    let children = 0;
    const other = addOtherProvider(box);
    const run = (model: string, ...extensions: string[]) => timedRun(box, { model, extensions });
    const withEmpty = run(other, write(`${box.root}/empty.ts`, "export default () => {};"));
    const installed = run(other, PACKAGE);
    // These differ by less than one run differs from the next, so they need more rounds.
    const [bare, empty, unused, metered] = await interleave(41, run(other), withEmpty, installed, run(GOOGLE, PACKAGE));
    box.api.script = () => {
      children = box.processes().length - 1;
      return undefined;
    };
    await installed();
    return [
      ratio("pi -p on another provider, package loaded", unused, bare, "ms", 1.2),
      { name: "Children of that run", value: children, unit: "", atMost: 0 },
      ratio("The same with an empty extension in its place", empty, bare, "ms"),
      ratio("On Pi's google provider, whose spending we count", metered, bare, "ms"),
    ];
  });

export const recovery = (): Promise<Row[]> =>
  inSandbox({ cli: true, env: { PI_GEMINI_ACP_NO_PREWARM: "1" } }, async (box) => {
    let pi;
    const firstTurn = async () => {
      await pi?.quit();
      pi = startPi(box);
      await pi.request("get_state");
      return firstText(pi, PROMPT);
    };
    const afterKill = async () => {
      const replies = [unfinished("hang", "Half")];
      box.api.script = () => replies.shift();
      const answered = pi.ask(PROMPT);
      await pi.next(isDelta);
      process.kill(box.clis()[0].pid, "SIGKILL");
      const elapsed = await timed(() => pi.next(isDelta));
      await answered;
      return elapsed;
    };
    const [cold, recovered] = await interleave(5, firstTurn, afterKill);
    return [ratio("Recovery from a killed CLI, over a cold start", recovered, cold, "ms", 1.2)];
  });

/** Our own work on Pi's history, in process: all that a turn does with it, and what a rebuild adds. */
export async function longHistory(): Promise<Row[]> {
  const historyOf = (count: number): any[] =>
    Array.from({ length: count }, (_, timestamp) =>
      timestamp % 2
        ? { role: "assistant", content: [{ type: "text", text: "a".repeat(1000) }], stopReason: "stop", timestamp }
        : { role: "user", content: PROMPT, timestamp },
    );
  const turn = (count: number) => {
    const history = historyOf(count + 1);
    const digest = digestMessages(toMessages(history).slice(0, count));
    const head = {
      version: 1 as const,
      sessionId: "",
      setup: "",
      count,
      digest,
      isClean: true,
      contextTokens: 0,
      prompts: 1,
    };
    return () =>
      timed(() => {
        const messages = toMessages(history);
        if (plan(head, "", messages, 1).action !== "continue") throw new Error("The turn should continue.");
        // A checkpoint is taken when the prompt is sent, and another when the reply ends.
        digestMessages(messages);
        digestMessages(messages);
      });
  };
  const rebuild = (count: number) => {
    const messages = toMessages(historyOf(count + 1));
    return () =>
      timed(() =>
        replay(messages, new Map(), { maxMessages: Infinity, maxSize: 200_000, sizeOf: (text) => text.length }),
      );
  };
  const [short, long, rebuilt, rebuiltLong] = await interleave(
    99,
    turn(200),
    turn(2000),
    rebuild(2000),
    rebuild(20_000),
  );
  return [
    ratio("Our time per turn, 2,000 messages over 200", long, short, "ms", LINEAR),
    ratio("Our time to rebuild, 20,000 messages over 2,000", rebuiltLong, rebuilt, "ms"),
  ];
}
