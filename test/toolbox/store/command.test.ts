import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { totalSpend } from "../../../src/accounts/ledger.ts";
import { grounded } from "../../support/gemini-api.ts";
import { write } from "../../support/sandbox.ts";
import { openToolbox, toolboxOn } from "../../support/toolbox.ts";
import { filesHolding, folderIn, lock, resultsCommand } from "./support.ts";

/** Two results in the project and one in another. Each answer has a word of its own: "zebraanswer", for a zebra. */
async function openResults(settings = {}) {
  const script = ({ prompt }) => {
    const [animal] = /zebra|walrus|okapi/.exec(prompt);
    return grounded([[`The ${animal}answer.`, `https://${animal}.example/facts`]]);
  };
  const opened = await openToolbox({ script, settings });
  const { box, runtime, use } = opened;
  const other = folderIn(box, "other");
  const idOf = async (animal: string, cwd = box.project) =>
    (await use("gemini_search", { query: `${animal} habitat` }, { cwd })).details.responseId;
  const ids = { zebra: await idOf("zebra"), walrus: await idOf("walrus"), okapi: await idOf("okapi", other) };
  const command = (args: string, context?: object) => resultsCommand(runtime, box.project, args, context);
  const onDisk = () => Object.keys(ids).filter((animal) => filesHolding(runtime, animal).length > 0);
  return { ...opened, other, ids, command, onDisk };
}

test("list and find show the project's results, newest first", async () => {
  const { command, ids, other } = await openResults();
  const subjects = async (args: string) => (await command(args)).match(/^\w+ habitat/gm);
  expect(await subjects("")).toEqual(["walrus habitat", "zebra habitat"]);
  expect(await subjects("LIST All")).toEqual(["okapi habitat", "walrus habitat", "zebra habitat"]);
  expect(await command("list all")).toMatch(new RegExp(`${ids.okapi.slice(0, 8)} · gemini_search · .* · ${other}`));
  expect(await subjects("find Zebras")).toEqual(["zebra habitat"]);
  expect(await command("find okapi")).toBe('Results for "okapi": none.');
});

test("read and export give the question, the date, the answer and its sources, and never replace a file", async () => {
  const { command, ids, box } = await openResults();
  const shortId = ids.zebra.slice(0, 8);
  const markdown = await command(`read ${shortId.toUpperCase()}`);
  expect(markdown).toMatch(/^# zebra habitat\n\n- Date: \d{4}-.*zebraanswer.*https:\/\/zebra\.example\/facts/s);
  expect(await command(`export ${shortId}`)).toBe(`Exported to ${join(box.project, `gemini-${shortId}.md`)}.`);
  await command(`export ${ids.zebra} "~/my notes.md"`);
  expect(readFileSync(join(box.home, "my notes.md"), "utf8")).toBe(`${markdown}\n`);
  await expect(command(`export ${ids.walrus} ~/my notes.md`)).rejects.toThrow("already exists");
  await expect(command(`export ${ids.walrus} missing/a.md`)).rejects.toThrow(/no folder .*missing/);
});

test("a slip does nothing, and says what to type", async () => {
  const { command, onDisk, ids } = await openResults();
  for (const args of [
    "remove",
    "read",
    "find",
    "delete",
    "list some",
    "delete all now",
    `delete ${ids.zebra} ${ids.walrus}`,
  ]) {
    await expect(command(args), args).rejects.toThrow("Use pi-gemini results");
  }
  for (const args of ["read ../config/settings", "delete 0", "delete %", "delete ''"]) {
    await expect(command(args), args).rejects.toThrow(/No stored result|Use pi-gemini results/);
  }
  await expect(command("delete all")).rejects.toThrow("delete all confirm");
  expect(await command("delete project", { ui: { confirm: async () => false } })).toBe("Nothing was deleted.");
  expect(onDisk()).toEqual(["zebra", "walrus", "okapi"]);
});

describe("deleted text is in none of our files", () => {
  test("for one result, a project's and all, while another host has the database open", async () => {
    const { command, onDisk, ids, box, runtime, use } = await openResults();
    await toolboxOn(box).use("gemini_results", { action: "recall", query: "zebra" });
    expect(await command(`delete ${ids.zebra.slice(0, 8)}`)).toContain("Deleted 1 result.");
    expect(onDisk()).toEqual(["walrus", "okapi"]);
    expect((await use("gemini_results", { action: "recall", query: "habitat" })).data.hits).toHaveLength(1);
    expect(await command("delete project", { ui: { confirm: async () => true } })).toContain("Deleted 1");
    expect(onDisk()).toEqual(["okapi"]);
    expect(await command("delete all confirm")).toContain("Deleted 1 result.");
    expect(onDisk()).toEqual([]);
    expect(totalSpend(runtime.store, {})).toMatchObject([{ searches: 3 }]);
  });

  test("for a result that was saved while the database was locked", async () => {
    const { command, runtime, use } = await openResults();
    const release = lock(runtime);
    await use("gemini_search", { query: "zebra stripes" });
    const deleted = command("delete project confirm");
    release();
    expect(await deleted).toContain("Deleted 3 results.");
    expect(filesHolding(runtime, "stripe")).toEqual([]);
  });

  test("for the draft that a killed process left", async () => {
    const { command, onDisk, runtime, use } = await openResults();
    const { fullOutputPath } = (await use("gemini_search", { query: "zebra stripes" })).details;
    write(join(runtime.root, "results/killed.json.part"), readFileSync(fullOutputPath, "utf8").slice(0, -10));
    expect(await command("delete project confirm")).toContain("Deleted 3 results.");
    expect([filesHolding(runtime, "stripe"), onDisk()]).toEqual([[], ["okapi"]]);
  });

  test("for results that only a damaged database listed", async () => {
    const { command, onDisk, runtime } = await openResults();
    runtime.store.close();
    write(runtime.store.path, readFileSync(runtime.store.path).fill(0xff, 0, 16));
    expect(await command("delete project confirm")).toMatch(/Deleted 2 results.*damaged copies/);
    expect(onDisk()).toEqual(["okapi"]);
  });

  test("or else the command fails, and says which file may hold it", async () => {
    const { command, runtime } = await openResults();
    runtime.store.use((db) => db.exec("PRAGMA user_version = 99"));
    runtime.store.close();
    await expect(command("delete all confirm")).rejects.toThrow(/state\.db may still hold.*Run pi update/);
    expect(filesHolding(runtime, "zebra")).toEqual(["state.db"]);
  });
});

test("with results.storage at memory, results work as usual and no word of them reaches the disk", async () => {
  const { command, onDisk, ids, use, box, runtime } = await openResults({ results: { storage: "memory" } });
  const again = await use("gemini_search", { query: "zebra habitat" });
  expect(again.details).toMatchObject({ responseId: ids.zebra, cache: { source: "cache" }, fullOutputPath: undefined });
  expect((await use("gemini_results", { action: "get", responseId: ids.zebra })).text).toContain("zebraanswer");
  expect((await command("find habitat")).match(/^\w+ habitat/gm)).toEqual(["walrus habitat", "zebra habitat"]);
  expect(await command(`delete ${ids.walrus}`)).toContain("Deleted 1 result.");
  await expect(command(`read ${ids.walrus}`)).rejects.toThrow("No stored result");
  expect(onDisk()).toEqual([]);
  expect(totalSpend(runtime.store, {})).toMatchObject([{ searches: 3 }]);
  expect(await resultsCommand(toolboxOn(box).runtime, box.project, "list all")).toContain("none");
});
