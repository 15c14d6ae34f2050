import type { Usage } from "@earendil-works/pi-ai";
import { messageOf } from "../../core/failure.ts";
import { costOf } from "../../core/prices.ts";
import { PAYERS } from "../../core/sign-in.ts";
import type { Answer } from "../../core/task.ts";
import { recordSpend } from "../../system/spend.ts";
import type { Host } from "../host.ts";

/** What one tool call used, over all its tasks. */
export interface Bill {
  /** For Pi's session totals. What a plan pays for costs nothing here. */
  usage: Usage;
  /** `dollars` is the list price of the tokens, and absent if a model's price is unknown. */
  spent: { tokens: number; searches: number; dollars?: number; onPlan: boolean };
}

const sum = <Item>(items: Item[], amount: (item: Item) => number): number =>
  items.reduce((total, item) => total + amount(item), 0);

export function billFor(host: Host, answers: Answer[]): Bill {
  const lines = answers.flatMap(({ usage, signIn }) =>
    usage.map((tokens) => {
      const price = host.priceOf(tokens.model);
      return { ...tokens, isPriced: price !== undefined, cost: costOf(tokens, price), onPlan: PAYERS[signIn].isPlan };
    }),
  );
  const billed = (part: keyof ReturnType<typeof costOf>) => sum(lines, (line) => (line.onPlan ? 0 : line.cost[part]));
  const tokens = sum(lines, ({ input, cached, output }) => input + cached + output);
  const isPriced = lines.length > 0 && lines.every((line) => line.isPriced);
  return {
    usage: {
      input: sum(lines, ({ input }) => input),
      output: sum(lines, ({ output }) => output),
      cacheRead: sum(lines, ({ cached }) => cached),
      cacheWrite: 0,
      totalTokens: tokens,
      cost: {
        input: billed("input"),
        output: billed("output"),
        cacheRead: billed("cacheRead"),
        cacheWrite: 0,
        total: billed("total"),
      },
    },
    spent: {
      tokens,
      searches: sum(answers, ({ searches }) => searches),
      dollars: isPriced ? sum(lines, ({ cost }) => cost.total) : undefined,
      onPlan: answers.every(({ signIn }) => PAYERS[signIn].isPlan),
    },
  };
}

/** Adds an answer to the ledger. It has been paid for, so a ledger that cannot be written does not lose it. */
export function recordAnswer(host: Host, session: string, answer: Answer, askedModel: string): void {
  const { route, account, usage } = answer;
  const { spent } = billFor(host, [answer]);
  try {
    recordSpend(host.system.store, session, { route, account, model: usage.at(-1)?.model ?? askedModel, ...spent });
  } catch (error) {
    host.say(`pi-gemini could not record what a call cost: ${messageOf(error)}`, "warning");
  }
}
