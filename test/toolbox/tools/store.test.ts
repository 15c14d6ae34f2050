import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask } from "../../../src/features/ask/run.ts";
import { search } from "../../../src/features/search/run.ts";
import { runAdmin } from "../../support/admin.ts";
import { found, openToolFixture } from "./support.ts";

test.each([
  ["is no database", () => Buffer.from("not a database ".repeat(100))],
  ["has damaged pages", (sound: Buffer) => sound.fill(0xff, 4096)],
])("a file that %s is set aside with a notice, and the tools go on", async (_, damage) => {
  const fixture = await openToolFixture();
  const { store, root } = fixture.runtime;
  fixture.reply = () => found(["A fact.", "https://a.example"]);
  await search(fixture.call(), { query: "q" });
  store.close();
  const damaged = damage(readFileSync(store.path));
  writeFileSync(store.path, damaged);

  expect((await search(fixture.call(), { query: "q" })).notes).toEqual([]);
  expect((await search(fixture.call(), { query: "q" })).reused?.source).toBe("cache");
  const aside = readdirSync(root).find((name) => /damaged-\d+$/.test(name));
  expect(readFileSync(join(root, aside)).equals(damaged)).toBe(true);
  expect(fixture.warnings).toEqual([expect.stringContaining(aside)]);
});

test("a store from a newer version is left as it is", async () => {
  const { runtime, warnings, call } = await openToolFixture();
  runtime.store.use((db) => db.exec("PRAGMA user_version = 99"));
  runtime.store.close();
  const before = readFileSync(runtime.store.path);
  await search(call(), { query: "q" });
  expect(warnings).toEqual([expect.stringContaining("newer pi-gemini")]);
  expect(readFileSync(runtime.store.path).equals(before)).toBe(true);
});

test("the cache can be counted, and cleared for one tool", async () => {
  const fixture = await openToolFixture();
  const host = { runtime: fixture.runtime };
  expect(await runAdmin(host.runtime, "cache status")).toContain("It is empty.");
  fixture.reply = () => ({ text: "Text.", ...found(["A fact.", "https://a.example"]) });
  const reuse = async () => [
    (await search(fixture.call(), { query: "q", useRecall: true })).reused?.source,
    (await ask(fixture.call(), { task: "summarize", content: "text" })).reused?.source,
  ];
  await reuse();
  expect(await runAdmin(host.runtime, "cache clear --tool gemini_search")).toContain("Cleared 1 cached result.");
  expect(await reuse()).toEqual([undefined, "cache"]);
  expect(await runAdmin(host.runtime, "cache status")).toContain("gemini_search: 1 cached, 2 stored");
  expect(await runAdmin(host.runtime, "recall status")).toBe("Recall is on, with 3 results indexed.");
  await expect(runAdmin(host.runtime, "cache clear --tool search")).rejects.toThrow('no tool "search"');
});
