// Records what a release offers, reads and stores: node test/released/record.ts <built checkout of the release>
import { globSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { write } from "../support/sandbox.ts";
import { observe } from "./observe.ts";
import { observeSettings } from "./observe-settings.ts";
import { observeStored } from "./observe-stored.ts";

if (!process.argv[2]) throw new Error("Name the folder of a release, with its dependencies installed.");
const checkout = resolve(process.argv[2]);
const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));
const load = (pattern: string) => import(globSync(join(checkout, "src", pattern))[0]);
const folder = join(import.meta.dirname, readJson(join(checkout, "package.json")).version);

// A surface holds only the facts that its release added.
const earlier = globSync(join(import.meta.dirname, "*/surface.json")).filter((path) => !path.startsWith(folder));
const known = new Set(earlier.flatMap((path) => Object.values(readJson(path).facts).flat()));
const { facts, required } = await observe(checkout, (await load("{features/tools,tools/registry}.ts")).TOOLS);
const added = Object.entries(facts).map(([topic, lines]) => [topic, lines.filter((line) => !known.has(line))]);

write(join(folder, "surface.json"), {
  facts: Object.fromEntries(added.filter(([, lines]) => lines.length > 0)),
  required,
});
write(
  join(folder, "settings.json"),
  observeSettings(await load("settings/schema.ts"), await load("settings/resolve.ts")),
);
write(join(folder, "stored.json"), await observeStored(checkout));
