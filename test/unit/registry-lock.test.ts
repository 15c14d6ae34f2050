import { existsSync, mkdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { removeAbandonedLock } from "../../src/backends/gemini-cli/registry-lock.ts";
import { sandbox } from "../support/fixtures.ts";

test("a lock on Gemini CLI's list of projects is left alone while CLIs go on taking it", async () => {
  const { home } = await sandbox();
  const lock = join(home, "projects.json.lock");
  mkdirSync(lock);
  const takenAgain = setInterval(() => utimesSync(lock, new Date(), new Date()), 10);
  await removeAbandonedLock(home).finally(() => clearInterval(takenAgain));
  expect(existsSync(lock)).toBe(true);
});
