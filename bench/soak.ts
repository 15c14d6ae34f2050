// Seeded turns through real Pi and real Gemini CLI, in all three chat modes, with faults. Usage: soak.ts [turns] [seed]

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { billedSince } from "../src/accounts/ledger.ts";
import { createRuntime } from "../src/app.ts";
import { DEFAULT_MODEL } from "../src/core/models.ts";
import { billFor } from "../test/support/bill.ts";
import { setup as buildIfStale } from "../test/support/build.ts";
import { CHAT_MODES, SHELL_TOOLS } from "../test/support/chat.ts";
import { call, dailyQuota, refuse, say, unfinished } from "../test/support/gemini-api.ts";
import { startPi } from "../test/support/pi.ts";
import { createSandbox, PACKAGE } from "../test/support/sandbox.ts";

const [turns = 500, seed = 1] = process.argv.slice(2).map(Number);
const HANG_MS = 120_000;
const TURNS_PER_MODE = Math.min(25, Math.ceil(turns / CHAT_MODES.length));
const FAULTS = [
  "kill",
  "kill-in-command",
  "429",
  "daily-429",
  "500",
  "cut",
  "stall",
  "abort",
  "abort-in-command",
] as const;
/** Direct mode has no process to kill. */
const faultsOf = (mode: string) => FAULTS.filter((fault) => mode !== "direct" || !fault.startsWith("kill"));

// Every kind of fault comes round in each mode of even a short run; when it strikes is random.
const faultShare = turns < 100 ? 1 : 0.3;
const draws = await fc.sample(
  fc.noBias(fc.record({ roll: fc.nat(999), isAfterCommand: fc.boolean(), delayMs: fc.nat(150) })),
  { seed, numRuns: turns },
);

await buildIfStale();
const box = await createSandbox({ env: { PI_GEMINI_ACP_PROMPT_IDLE_TIMEOUT_MS: "9000" } });
const pi = startPi(box, { extensions: [PACKAGE, join(import.meta.dirname, "heap-extension.ts")] });
const kill = () => box.clis().map(({ pid }) => process.kill(pid, "SIGKILL"));
const abort = () => pi.request("abort");

/** The model runs the turn's command whenever it sees no trace of the result, so any amnesia shows as a repeat. */
function scriptFor(
  turn: number,
  shell: string,
  fault: (typeof FAULTS)[number] | undefined,
  { isAfterCommand, delayMs },
) {
  let pending = fault;
  return ({ kind, history }) => {
    if (kind !== "chat") return undefined;
    const hasRun = history.includes(`RESULT-${turn}.`);
    const isInCommand = pending?.endsWith("in-command");
    const command = `echo ${turn} >> log; ${isInCommand ? "sleep 0.3; " : ""}echo RESULT-$((${turn})).`;
    const normal = hasRun ? say(`Finished ${turn}.`) : call(shell, { command });
    if (!pending || (isAfterCommand && !hasRun && !isInCommand)) return normal;

    const striking = pending;
    pending = undefined;
    if (/^(kill|abort)/.test(striking)) sleep(delayMs).then(striking.startsWith("kill") ? kill : abort);
    if (isInCommand) return normal;
    const replies = {
      429: refuse(429, "Resource exhausted."),
      "daily-429": dailyQuota(),
      500: refuse(500, "Internal error."),
      cut: unfinished("cut", "Half"),
    };
    return replies[striking] ?? unfinished("hang", "Half");
  };
}

/** Pi's heap in use, less its transcript, which has to grow. */
async function memoryMb() {
  const { heapUsed, rss } = JSON.parse(await pi.command("/heap"));
  const transcript = statSync((await pi.request("get_state")).sessionFile).size;
  return { heap: (heapUsed - transcript) / 2 ** 20, resident: (rss - transcript) / 2 ** 20 };
}

const { store, priceOf } = createRuntime(box.env, console.log, box.home);
let bill = 0;
const ESTIMATE_ERROR = 0.05;

const billing = (script: ReturnType<typeof scriptFor>) => (request) => {
  const reply = script(request);
  if (reply) bill += billFor(request, reply, priceOf(DEFAULT_MODEL));
  return reply;
};

/** Whether each mode sends nothing when a tenth of a cent is left. */
async function holdsLimit(): Promise<boolean> {
  const before = box.api.chats.length;
  await pi.command(`/gemini-config set spendLimits.monthly ${(billedSince(store, 0) + 0.001).toFixed(4)}`);
  for (const mode of CHAT_MODES) {
    await pi.command(`/gemini-config chat tools ${mode}`);
    await pi.ask("One more");
  }
  return box.api.chats.length === before;
}

const outcomes: Record<string, number> = {};
const memory = [];
let [hangs, wrongEndings, faults] = [0, 0, 0];
for (const [index, draw] of draws.entries()) {
  const turn = index + 1;
  const mode = CHAT_MODES[Math.floor(index / TURNS_PER_MODE) % CHAT_MODES.length];
  if (index % TURNS_PER_MODE === 0) await pi.command(`/gemini-config chat tools ${mode}`);
  const possible = faultsOf(mode);
  const fault = draw.roll < faultShare * 1000 ? possible[faults++ % possible.length] : undefined;
  box.api.script = billing(scriptFor(turn, SHELL_TOOLS[mode], fault, draw));
  const reply = await Promise.race([pi.ask(`Turn ${turn}`), sleep(HANG_MS, undefined, { ref: false })]);
  if (!reply) {
    hangs++;
    await abort();
  }
  const mayStop = /abort|daily|kill-in-command/.test(fault ?? "") && reply?.stopReason !== "stop";
  if (!mayStop && reply?.text.trim() !== `Finished ${turn}.`) {
    wrongEndings++;
    console.log(`Turn ${turn} (${mode}, ${fault}) ended wrongly: ${reply?.errorMessage ?? reply?.text}`);
  }
  const outcome = `${mode}, ${fault ?? "no fault"}: ${reply?.stopReason ?? "hang"}`;
  outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  pi.events.length = 0;
  if (turn === Math.ceil(turns / 10) || turn === turns) memory.push(await memoryMb());
}

const limitHeld = await holdsLimit();
await pi.quit();
const ledger = billedSince(store, 0);
const coversBill = ledger >= bill * (1 - ESTIMATE_ERROR);
store.close();
await sleep(5000);
const orphans = box.processes().length;
const ran = existsSync(join(box.project, "log")) ? box.read("log").trim().split("\n") : [];
const repeats = ran.length - new Set(ran).size;
await box.dispose();

const [early, late = early] = memory;
const growth = (kind: string) =>
  `${(late[kind] / early[kind]).toFixed(2)}x (${early[kind].toFixed(0)} to ${late[kind].toFixed(0)} MB)`;
for (const [outcome, count] of Object.entries(outcomes).sort()) console.log(`${String(count).padStart(4)}  ${outcome}`);
console.log(`${turns} turns, seed ${seed}, ${faults} faults, ${ran.length} commands`);
console.log(`Hangs ${hangs}, repeated commands ${repeats}, orphans ${orphans}, wrong endings ${wrongEndings}`);
console.log(
  `Ledger $${ledger.toFixed(4)}, the stand-in's bill $${bill.toFixed(4)}, limit ${limitHeld ? "held" : "passed"}`,
);
console.log(
  `Pi's memory apart from its transcript, turn ${turns} over turn ${Math.ceil(turns / 10)}: heap ${growth("heap")}, resident ${growth("resident")}`,
);
process.exitCode =
  hangs + repeats + orphans + wrongEndings > 0 || ran.length === 0 || !coversBill || !limitHeld ? 1 : 0;
