import { execa } from "execa";
import { AGY_MODEL, AGY_ON_KEY, installFake } from "../test/support/fake-agent.ts";
import { startPi } from "../test/support/pi.ts";
import { firstText, inSandbox, interleave, LATENCY_MS, type Row, ratio, timed } from "./measure.ts";

/** The baseline: the fake agy, read with nothing in between. */
async function readDirectly(command: string, box): Promise<() => Promise<number>> {
  const child = execa(command, ["acp"], { env: box.env, extendEnv: false, buffer: false, reject: false });
  const lines = child.iterable();
  const until = async (part: string): Promise<string> => {
    for (;;) {
      const { value } = await lines.next();
      if (value.includes(part)) return value;
    }
  };
  const send = (method: string, params: object) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`);
  send("session/new", { cwd: box.project, mcpServers: [] });
  const { sessionId } = JSON.parse(await until("result")).result;
  return async () => {
    send("session/prompt", { sessionId, prompt: [{ type: "text", text: "slow" }] });
    const elapsed = await timed(() => until("agent_message_chunk"));
    await until("stopReason");
    return elapsed;
  };
}

export const antigravity = (): Promise<Row[]> =>
  inSandbox({ settings: AGY_ON_KEY }, async (box) => {
    const turns = [
      { when: "^slow$", steps: [{ sleep: LATENCY_MS }, { say: "Answer." }, { context: 11_000 }] },
      ...[1000, 10_000].map((times) => ({ when: `^${times}$`, steps: [{ say: "word ", times }, { context: 11_000 }] })),
    ];
    const fake = installFake(box, { flavour: "agy", turns });
    const pi = startPi(box, { model: AGY_MODEL });
    const [direct, ours] = await interleave(15, await readDirectly(fake.command, box), () => firstText(pi, "slow"));
    const burst = (updates: string) => () => timed(() => pi.ask(updates));
    const [few, many] = await interleave(5, burst("1000"), burst("10000"));
    return [
      ratio("agy: warm first text, over the fake read directly", ours, direct, "ms", 1.05),
      { name: "agy: processes started for 28 turns", value: fake.starts().length - 1, unit: "", atMost: 1 },
      ratio("agy: 10,000 updates over 1,000", many, few, "ms", 12),
    ];
  });
