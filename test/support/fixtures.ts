import { onTestFinished } from "vitest";
import { createRuntime } from "../../src/app.ts";
import { type FakeConfig, installFake } from "./fake-agent.ts";
import { type PiOptions, startPi } from "./pi.ts";
import { createSandbox, type Sandbox, type SandboxOptions } from "./sandbox.ts";

/** For a test that starts Gemini CLI many times, or waits out a long limit. CI runs it, and `npm test` does not. */
export const SLOW = { tags: ["slow"] };

/** A sandbox that goes, with all that was started in it, when the test ends. */
export async function sandbox(options?: SandboxOptions): Promise<Sandbox> {
  const box = await createSandbox(options);
  onTestFinished(box.dispose);
  return box;
}

/** Real Pi in RPC mode, in a sandbox of its own. */
export async function openPi(options: SandboxOptions & Omit<PiOptions, "env"> = {}) {
  const box = await sandbox(options);
  return { box, api: box.api, pi: startPi(box, options) };
}

/** Real Pi in RPC mode, chatting through real Gemini CLI. */
export const openOnCli: typeof openPi = (options) => openPi({ ...options, cli: true });

/** Real Pi in RPC mode on a fake program. */
export async function openOnFake(config: FakeConfig, options: SandboxOptions & Omit<PiOptions, "env"> = {}) {
  const box = await sandbox(options);
  const fake = installFake(box, config);
  const model = config.flavour === "agy" ? "antigravity/gemini-3.8-flash" : undefined;
  return { box, fake, pi: startPi(box, { model, ...options }) };
}

/** A runtime on a sandbox, for tests below the level of Pi. */
export function runtimeOn(box: Sandbox) {
  const warnings: string[] = [];
  const runtime = createRuntime(box.env, (text) => warnings.push(text), box.home);
  onTestFinished(() => runtime.close());
  return { ...runtime, warnings };
}
