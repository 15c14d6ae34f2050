// A small change with three bugs in it, by which a user can measure the reviewer on a real model.

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { git } from "../../workspace/git.ts";
import type { Finding } from "./findings.ts";

const BEFORE = {
  "cart.js": `export function total(items) {
  let cents = 0;
  for (const item of items) cents += item.cents;
  return cents;
}
`,
  "orders.js": `export function findOrder(db, id) {
  return db.query("SELECT * FROM orders WHERE id = ?", [id]);
}
`,
  "stock.js": `export function inStock(shelf, sku) {
  return shelf.count(sku) > 0;
}
`,
  "checkout.js": `import { inStock } from "./stock.js";

export function checkout(shelf, items) {
  for (const { sku } of items) {
    if (!inStock(shelf, sku)) throw new Error("Sold out");
  }
  return items.map(({ sku }) => shelf.take(sku));
}
`,
};

const AFTER = {
  "cart.js": `export function total(items) {
  let cents = 0;
  for (let at = 1; at < items.length; at++) cents += items[at].cents * items[at].quantity;
  return cents;
}
`,
  "orders.js": `export function findOrder(db, id, { query }) {
  return db.query("SELECT * FROM orders WHERE id = ? AND email = '" + query.email + "'", [id]);
}
`,
  "stock.js": `export function inStock(shelf, sku) {
  const count = shelf.count(sku);
  return { isAvailable: count > 0, count };
}
`,
};

/** A guess that some caller may break is not enough for the last, so its finding must name the caller. */
const BUGS: Record<string, (finding: Finding) => boolean> = {
  "the skipped item": ({ file, line }) => file === "cart.js" && line === 3,
  "the SQL injection": ({ file, problem }) => file === "orders.js" && /inject/i.test(problem),
  "the broken caller": ({ file, problem, fix }) => /checkout/i.test(`${file} ${problem} ${fix}`),
};

/** Runs `work` on a repository whose uncommitted change has the bugs. */
export async function withPlantedBugs<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "pi-gemini-planted-"));
  const save = (files: Record<string, string>) =>
    Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(folder, name), text)));
  try {
    await git(folder, "init", "--quiet", "--template=");
    await save(BEFORE);
    await git(folder, "add", "--force", ".");
    // Unlike `git commit`, this runs none of the user's hooks.
    const author = ["-c", "user.name=pi-gemini", "-c", "user.email=check@example.com"];
    const commit = await git(
      folder,
      ...author,
      "commit-tree",
      "--no-gpg-sign",
      "-m",
      "Start",
      await git(folder, "write-tree"),
    );
    await git(folder, "-c", `core.hooksPath=${folder}`, "update-ref", "HEAD", commit);
    await save(AFTER);
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Says which bugs have no blocker or important finding, if any. */
export function missedBugs(findings: Finding[]): string | undefined {
  const serious = findings.filter(({ severity }) => severity !== "optional");
  const bugs = Object.entries(BUGS);
  const missed = bugs.filter(([, isFoundBy]) => !serious.some(isFoundBy)).map(([name]) => name);
  if (missed.length === 0) return undefined;
  return `it found ${bugs.length - missed.length} of ${bugs.length} planted bugs, and missed ${missed.join(" and ")}`;
}
