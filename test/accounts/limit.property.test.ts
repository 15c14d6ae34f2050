import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { billedSince } from "../../src/accounts/ledger.ts";
import { billFor } from "../support/bill.ts";
import { runtimeOn, sandbox } from "../support/fixtures.ts";
import { refuse, say, unfinished } from "../support/gemini-api.ts";
import { write } from "../support/sandbox.ts";

const MODEL = "gemini-3.1-pro-preview";
const RATES = { input: 2, output: 12 };
const [PROCESSES, ROUNDS, ROOM_PER_ROUND] = [4, 6, 0.8];
/** The estimate allows for 2,000 tokens of output. What a reply has beyond that is its error. */
const errorOf = (output: number): number => (Math.max(0, output - 2000) * RATES.output) / 1e6;

const request = fc.record({
  fate: fc.constantFrom("answer", "answer", "cut", "cut in the text", "cancel", "refuse"),
  kilobytes: fc.integer({ min: 1, max: 200 }),
  output: fc.integer({ min: 1, max: 2500 }),
});
const batch = fc.array(request, { minLength: 4, maxLength: 6 });
const round = fc.array(batch, { minLength: PROCESSES, maxLength: PROCESSES });

async function startSpenders({ env }) {
  const spenders = Array.from({ length: PROCESSES }, () =>
    fork(join(import.meta.dirname, "spender.ts"), { env, execArgv: [] }),
  );
  onTestFinished(() => void spenders.map((child) => child.kill("SIGKILL")));
  await Promise.all(spenders.map((child) => once(child, "message")));
  return spenders;
}

test("of eight calls from several processes, of which one fits, exactly one is sent", async () => {
  // Each is expected to cost $0.025, and costs $0.03.
  const box = await sandbox({ script: () => ({ ...say("Yes."), usage: { promptTokenCount: 15_000 } }) });
  const { store } = runtimeOn(box);
  const spenders = await startSpenders(box);
  store.set("created", true);
  for (let round = 1; round <= 10; round++) {
    write(box.settingsFile, { routes: ["api"], spendLimits: { daily: billedSince(store, 0) + 0.04 } });
    for (const [place, child] of spenders.entries()) {
      child.send(["a", "b"].map((name) => ({ name: name + place, model: MODEL, kilobytes: 1 })));
    }
    const outcomes = await Promise.all(spenders.map((child) => once(child, "message")));
    expect(outcomes.flatMap(([results]) => results).sort()).toEqual(["answered", ...Array(7).fill("spend-limit")]);
    expect(box.api.requests).toHaveLength(round);
  }
});

test("with cuts, cancels and kills in several processes, the ledger covers Google's bill and the limit holds", async () => {
  const box = await sandbox();
  const { store } = runtimeOn(box);
  const spenders = await startSpenders(box);

  const planned = new Map<string, any>();
  const fates = new Set<string>();
  let [bill, error] = [0, 0];
  let killed: PromiseWithResolvers<void> | undefined;
  box.api.script = (received) => {
    const [name] = /request-\d+/.exec(received.prompt);
    const { fate, output, child } = planned.get(name);
    const usage = { promptTokenCount: Math.ceil(received.bytes / 4), candidatesTokenCount: output };
    const replies = {
      answer: say("Yes."),
      refuse: refuse(400, "Bad request."),
      cut: unfinished("cut"),
      "cut in the text": unfinished("cut", "Half"),
    };
    const reply = { ...(replies[fate] ?? unfinished("hang")), usage };
    fates.add(fate);
    bill += billFor(received, reply, RATES);
    error += fate === "refuse" ? 0 : errorOf(output);
    if (fate === "cancel") child.send(name, () => {});
    if (fate === "kill") {
      child.kill("SIGKILL");
      killed.resolve();
    }
    return reply;
  };

  const outcomes = new Set<string>();
  const rounds = await fc.sample(fc.noBias(round), { seed: 23, numRuns: ROUNDS });
  for (const [index, batches] of rounds.entries()) {
    const limit = billedSince(store, 0) + ROOM_PER_ROUND;
    write(box.settingsFile, { routes: ["api"], spendLimits: { daily: limit } });
    const billBefore = bill;
    const errorBefore = error;
    const alive = spenders.filter(({ killed }) => !killed);
    // The last rounds each lose a process. It goes first, or the others could leave its request no room.
    killed = index >= ROUNDS - 2 ? Promise.withResolvers() : undefined;
    if (killed) batches[0].unshift({ fate: "kill" as any, kilobytes: 1, output: 1 });
    const ended = alive.map(async (child, place) => {
      const requests = batches[place].map((each) => {
        const name = `request-${planned.size}`;
        planned.set(name, { ...each, child });
        return { name, model: MODEL, kilobytes: each.kilobytes };
      });
      if (place > 0) await killed?.promise;
      child.send(requests);
      const [results] = await Promise.race([once(child, "message"), once(child, "exit")]);
      for (const outcome of results ?? []) outcomes.add(outcome);
    });
    await Promise.all(ended);
    expect(billedSince(store, 0), `the ledger after round ${index}`).toBeGreaterThanOrEqual(bill - error);
    expect(bill - billBefore, `the bill of round ${index}`).toBeLessThanOrEqual(ROOM_PER_ROUND + error - errorBefore);
  }
  expect(fates.size).toBe(6);
  expect([...outcomes]).toEqual(expect.arrayContaining(["answered", "cancelled", "spend-limit"]));
});
