import { expect, test } from "vitest";
import { referencePages } from "../../../scripts/references.ts";
import { TOOLS } from "../../../src/features/tools.ts";
import { DESCRIPTIONS } from "../../../src/settings/descriptions.ts";
import { SETTING_NAMES } from "../../../src/settings/resolve.ts";
import { readPage } from "../../support/manual.ts";

/** The formatter pads the cells of a table. */
const unpadded = (text: string): string => text.replace(/ +/g, " ").replace(/-{3,}/g, "---");

test.for(Object.entries(referencePages()))("%s is current", ([page, text]) => {
  expect(unpadded(readPage(page).text), "Run npm run docs.").toBe(unpadded(text));
});

test("every setting is described", () => {
  expect(Object.keys(DESCRIPTIONS).sort()).toEqual(SETTING_NAMES.toSorted());
});

test.for(TOOLS)("the reference has each parameter of $name", ({ name, parameters }) => {
  const sections = readPage("docs/tool-reference.md").text.split("\n## ");
  const section = sections.find((text) => text.startsWith(`${name}\n`));
  for (const parameter of Object.keys(parameters.properties)) expect(section).toContain(`\`${parameter}\``);
});
