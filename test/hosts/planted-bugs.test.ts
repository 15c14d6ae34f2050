import { expect, test } from "vitest";
import { passesChecks } from "../support/check-model.ts";
import { runShell } from "../support/executable.ts";
import { sandbox } from "../support/fixtures.ts";
import { finds, isVerifier } from "../toolbox/review/support.ts";

test("check passes a reviewer that finds the planted bugs, and names those that another misses", async () => {
  const box = await sandbox({ script: passesChecks, settings: { routes: ["api"] } });
  const check = async () => (await runShell(box, ["check", "confirm"])).stdout;
  expect(await check()).toMatch(/✓\splanted\sbugs/);
  const [first] = box.api.requests.filter(({ prompt }) => prompt.includes("Review this change"));
  expect(first.prompt).not.toContain("checkout");

  const isReviewer = (request) => request.history.includes("Review this change") && !isVerifier(request);
  box.api.script = (request) =>
    isReviewer(request) ? finds({ file: "cart.js", quote: "let at = 1" }) : passesChecks(request);
  expect(await check()).toContain("it found 1 of 3 planted bugs, and missed the SQL injection and the broken caller");
  expect((await runShell(box, ["results", "list"])).stdout).not.toContain("review");
});
