import type { Activity, Usage } from "../core/events.ts";

/**
 * Splits a prompt's token usage among its model calls, because a call's price depends on its size. Agents report only
 * one sum for the prompt, and the context size after each call.
 */
export class UsageTally {
  #sizes: number[] = [];
  #sums: Usage[] = [];
  #searches = 0;
  /** The share of input tokens that was cached, in the last sum that the agent reported. */
  #cacheShare = 0;

  addCall(contextTokens: number): void {
    this.#sizes.push(contextTokens);
  }

  addSum(usage: Usage): void {
    this.#sums.push(usage);
    this.#cacheShare = usage.cached / (usage.input + usage.cached) || 0;
  }

  addActivity({ kind, status }: Activity): void {
    if (kind === "web-search" && status === "done") this.#searches++;
  }

  /** The model calls since the last `clear`, oldest first. Together they add up to what the agent reported. */
  read(model: string): Usage[] {
    const [calls, searches] = [this.#readCalls(model), this.#searches];
    const [first = { model, input: 0, cached: 0, output: 0 }, ...rest] = calls;
    return searches > 0 ? [{ ...first, searches }, ...rest] : calls;
  }

  clear(): void {
    this.#sizes = [];
    this.#sums = [];
    this.#searches = 0;
  }

  #readCalls(model: string): Usage[] {
    const [sizes, sums] = [this.#sizes.filter((size) => size > 0), this.#sums];
    // A prompt that was cancelled or failed reports no sum, but its finished calls were billed all the same.
    if (sums.length === 0) {
      return sizes.map((size) => {
        const cached = Math.round(size * this.#cacheShare);
        return { model, input: size - cached, cached, output: 0, estimated: true };
      });
    }
    return sums.flatMap((sum) => (sizes.length > 0 ? apportion(sum, sizes) : [sum]));
  }
}

function apportion(sum: Usage, sizes: number[]): Usage[] {
  const whole = sizes.reduce((total, size) => total + size, 0);
  let before = 0;
  return sizes.map((size) => {
    const [from, to] = [before / whole, (before + size) / whole];
    const share = (tokens: number): number => Math.round(tokens * to) - Math.round(tokens * from);
    before += size;
    return { ...sum, input: share(sum.input), cached: share(sum.cached), output: share(sum.output) };
  });
}
