import { expect, onTestFinished, test, vi } from "vitest";
import { reportProgress } from "../../src/hosts/mcp/progress.ts";

test("a silent call reports progress within every 15 s, and none after its end", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const sent = [];
  const mcpReq = { _meta: { progressToken: 0 }, notify: async ({ params }) => void sent.push(params) };
  const progress = reportProgress({ mcpReq } as any);
  progress.report("Asking Gemini");
  for (let round = 0; round < 8; round++) {
    const last = sent.at(-1).progress;
    vi.advanceTimersByTime(15_000);
    expect(sent.at(-1)).toMatchObject({ progressToken: 0, message: "Asking Gemini" });
    expect(sent.at(-1).progress).toBeGreaterThan(last);
  }
  progress.stop();
  expect(vi.getTimerCount()).toBe(0);
});
