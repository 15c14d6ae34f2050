import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Watchdog } from "../../src/routing/watchdog.ts";
import { TicketedOffer } from "../../src/sessions/tickets.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const MINUTE = 60_000;

test("a call that nears the agent's limit gets a ticket, which wait redeems once", async () => {
  const slow = Promise.withResolvers<any>();
  const call = vi.fn(() => slow.promise);
  const offer = new TicketedOffer({ tools: [], call }, 150_000);
  const after = async (ms: number, pending) => (await Promise.all([pending, vi.advanceTimersByTimeAsync(ms)]))[0];

  expect((await after(150_000, offer.call("build", {}))).content[0].text).toContain('{"ticket":"ticket-1"}');
  expect((await after(150_000, offer.call("wait", { ticket: "ticket-1" }))).content[0].text).toContain("Still running");
  slow.resolve({ content: [], isError: false });
  expect(offer.hasUnredeemed).toBe(true);
  expect(await offer.call("wait", { ticket: "ticket-1" })).toEqual({ content: [], isError: false });
  expect(offer.hasUnredeemed).toBe(false);
  expect((await offer.call("wait", { ticket: "ticket-1" })).isError).toBe(true);
  expect(call).toHaveBeenCalledOnce();
});

test("every clock stops while Pi or the user is waited on, and silence also while a tool runs", () => {
  const turn = { waiting: true, tools: [] as string[] };
  const passed: string[] = [];
  const watchdog = new Watchdog(
    { silenceMs: 10 * MINUTE, toolMs: 12 * MINUTE, totalMs: 30 * MINUTE },
    {
      isWaiting: () => turn.waiting,
      runningTools: () => turn.tools,
      onDeadline: (deadline, id = "") => passed.push(deadline + id),
    },
  );
  vi.advanceTimersByTime(60 * MINUTE);
  expect(passed).toEqual([]);
  Object.assign(turn, { waiting: false, tools: ["-build"] });
  vi.advanceTimersByTime(15 * MINUTE);
  expect(passed).toEqual(["toolMs-build"]);
  turn.tools = [];
  vi.advanceTimersByTime(9 * MINUTE);
  watchdog.progress();
  vi.advanceTimersByTime(20 * MINUTE);
  expect(passed).toEqual(["toolMs-build", "totalMs", "silenceMs"]);
  watchdog.stop();
});
