// Each surface.json is what record.ts saw of that release. A later one may add to it, and takes away only by upgrades.ts.
import { beforeAll, describe, expect, test } from "vitest";
import { TOOLS } from "../../src/features/tools.ts";
import { readPage } from "../support/manual.ts";
import { PACKAGE } from "../support/sandbox.ts";
import first from "./0.1.0/surface.json" with { type: "json" };
import second from "./0.2.0/surface.json" with { type: "json" };
import { observe } from "./observe.ts";
import { isStillPromised, UPGRADES } from "./upgrades.ts";

let current: Awaited<ReturnType<typeof observe>>;
beforeAll(async () => {
  current = await observe(PACKAGE, TOOLS);
}, 300_000);

describe.each(Object.entries({ "0.1.0": first, "0.2.0": second }))("of %s", (_version, released) => {
  test.each(Object.entries(released.facts))("the released %s still hold", (topic, facts) => {
    expect(facts.filter(isStillPromised).filter((fact) => !current.facts[topic].includes(fact))).toEqual([]);
  });

  test("no tool requires a parameter that a released call could leave out", () => {
    for (const [path, names] of Object.entries<string[]>(released.required).filter(([path]) => isStillPromised(path))) {
      expect(names, path).toEqual(expect.arrayContaining(current.required[path]));
    }
  });
});

test.each(UPGRADES)("the changelog gives the step $step", ({ step }) => {
  expect(readPage("CHANGELOG.md").text).toContain(step);
});
