import { readFileSync } from "node:fs";
import { type ChatMode, isDelta } from "../test/support/chat.ts";
import type { Pi } from "../test/support/pi.ts";
import { createSandbox, type Sandbox, type SandboxOptions } from "../test/support/sandbox.ts";

/** How long the stand-in takes over each model call. */
export const LATENCY_MS = 300;
export const GOOGLE = "google/gemini-3.8-flash";

export interface Row {
  name: string;
  value: number;
  /** `x` for a ratio. */
  unit: string;
  atMost?: number;
  /** Set where a figure belongs to one chat mode. Such rows are printed with a column for each. */
  mode?: ChatMode;
  /** The figures behind a ratio. */
  detail?: string;
}

/** The rule for growth: ten times the input costs at most twelve times as much. */
export const LINEAR = 12;

/** A measurement that came out as no number has not met its limit. */
export const isMissed = ({ value, atMost }: Row): boolean => atMost !== undefined && !(value <= atMost);

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const ratio = (name: string, ours: number, base: number, unit: string, atMost?: number): Row => {
  const shown = (value: number) => (value < 10 ? value.toFixed(2) : Math.round(value).toLocaleString("en"));
  return { name, value: ours / base, unit: "x", atMost, detail: `${shown(ours)} / ${shown(base)} ${unit}` };
};

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Pi's thread is the user's keyboard, so nothing may hold it for longer than this. */
const MAX_STALL_MS = 100;

/** How long `work` took, and the longest that this process's event loop went without a turn meanwhile. */
export async function timedWithStall(work: () => unknown): Promise<{ ms: number; stallMs: number }> {
  let lastTurn = performance.now();
  let stallMs = 0;
  const onTurn = () => {
    stallMs = Math.max(stallMs, performance.now() - lastTurn);
    lastTurn = performance.now();
  };
  const timer = setInterval(onTurn, 1);
  const ms = await timed(work).finally(() => clearInterval(timer));
  onTurn();
  return { ms, stallMs };
}

export const stall = (name: string, value: number): Row => ({ name, value, unit: " ms", atMost: MAX_STALL_MS });

/** `BENCH_ROUNDS=1` shows quickly that a group works. Its figures are then noise. */
export const roundsOf = (usual: number): number => Number(process.env.BENCH_ROUNDS) || usual;

/** Runs the contenders in turn, so that a change in the machine's load hits them alike. Resolves to their medians. */
export async function interleave(rounds: number, ...contenders: (() => Promise<number>)[]): Promise<number[]> {
  const samples = contenders.map((): number[] => []);
  for (let round = 0; round <= roundsOf(rounds); round++) {
    for (const [index, contender] of contenders.entries()) {
      const sample = await contender();
      // The first round warms the caches.
      if (round > 0) samples[index].push(sample);
    }
  }
  return samples.map(median);
}

/** From sending a prompt to the first text of its answer. */
export async function firstText(pi: Pi, prompt: string): Promise<number> {
  const answered = pi.ask(prompt);
  const elapsed = await timed(() => pi.next(isDelta));
  await answered;
  return elapsed;
}

export const residentMb = (pid: number): number =>
  Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;

/** A page of memory that several processes share is split among them, so these can be added up. */
const proportionalMb = (pid: number): number =>
  Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? 0) / 1024;

const withChildren = (pid: number): number[] => [
  pid,
  ...readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number),
];

/** The most that a process and its children hold at one moment during `work`, sampled every 20 ms. */
export async function peakMbDuring(pid: number, work: () => Promise<unknown>): Promise<number> {
  let peak = 0;
  const sample = () => {
    try {
      peak = Math.max(
        peak,
        withChildren(pid).reduce((sum, each) => sum + proportionalMb(each), 0),
      );
    } catch {
      // A child ended while it was being read.
    }
  };
  const timer = setInterval(sample, 20);
  await work().finally(() => clearInterval(timer));
  sample();
  return peak || Number.NaN;
}

export async function inSandbox<T>(options: SandboxOptions, work: (box: Sandbox) => Promise<T>): Promise<T> {
  const box = await createSandbox(options);
  return work(box).finally(box.dispose);
}
