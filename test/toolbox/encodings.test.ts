import { execFileSync } from "node:child_process";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decodeText } from "../../src/runtime/decode.ts";
import { repositoryIn } from "../support/repository.ts";
import { write } from "../support/sandbox.ts";
import { openToolbox } from "../support/toolbox.ts";

const bytes = (text: string) => Buffer.from(text, "latin1");
const SETTINGS = { providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } } };
const CODE = "export const add = (a, b) => a + b;\n".repeat(20);

test.for([
  ["windows-1252", bytes("name;fee\r\nM\xfcller;49 \x80\r\n"), "name;fee\nMüller;49 €\n"],
  ["windows-1252", bytes("item,price\nTea,\xa35\n"), "item,price\nTea,£5\n"],
  ["windows-1252", bytes(`${CODE}// by Ren\xe9\n`), `${CODE}// by René\n`],
  ["windows-1252", bytes(`${CODE}// by S\xf8ren\n`), `${CODE}// by Søren\n`],
  ["windows-1252", bytes("day,heat\n1,20\xb0C\n2,21\xb0C\n"), "day,heat\n1,20°C\n2,21°C\n"],
  ["windows-1252", bytes(`${CODE.repeat(400)}// \xa9 Ren\xe9\n`), `${CODE.repeat(400)}// © René\n`],
  ["windows-1253", bytes("\xcc\xe1\xf1\xdf\xe1;\xc1\xe8\xde\xed\xe1\n"), "Μαρία;Αθήνα\n"],
  ["Big5", Buffer.from("a96da6572ca661a77d0ab3afa46aa4e52cbb4fa55fa5ab0a", "hex"), "姓名,地址\n陳大文,臺北市\n"],
  ["windows-1255", Buffer.from("f9ed2cf2e9f80ae3e5e320ebe4ef2ce9f8e5f9ece9ed0a", "hex"), "שם,עיר\nדוד כהן,ירושלים\n"],
  ["windows-1251", bytes("\xc8\xe2\xe0\xed;\xcc\xee\xf1\xea\xe2\xe0\n"), "Иван;Москва\n"],
  [
    "Shift_JIS",
    bytes("\x96\xbc\x91\x4f,\x8f\x5a\x8f\x8a\n\x93\x63\x92\x86,\x93\x8c\x8b\x9e\x93\x73\n"),
    "名前,住所\n田中,東京都\n",
  ],
] as const)("%s is guessed, and the guess is named", async ([encoding, saved, text]) => {
  expect(await decodeText(saved)).toEqual({ text, note: expect.stringContaining(`Read as ${encoding}`) });
});

test("a short Western file with one accent or sign is not taken for another script", async () => {
  const words = "Café José naïve Zoë Søren £5 © 20°C ½ Málaga µm crème ± × Éric Ærø Núñez Çelik".split(" ");
  for (const text of words.flatMap((word) => [`name,city\n${word},Paris\n`, `# by ${word}\nreturn a + b\n`])) {
    expect((await decodeText(bytes(text)))?.text).toBe(text);
  }
});

// Windows takes its locale from the system, and not from a variable.
test.skipIf(process.platform === "win32").for([
  ["pl_PL", "a3756b61737a3ba3f3649f", "Łukasz;Łódź"],
  ["tr_TR", "4179fe653bdd7374616e62756c", "Ayşe;İstanbul"],
  ["en_GB", "5465613ba335", "Tea;£5"],
])("a user in %s gets that country's Latin letters", ([locale, hex, text]) => {
  const script = `import { decodeText } from ${JSON.stringify(import.meta.resolve("../../src/runtime/decode.ts"))};
    process.stdout.write((await decodeText(Buffer.from("${hex}", "hex"))).text);`;
  const options = { env: { LC_ALL: `${locale}.UTF-8` }, encoding: "utf8" } as const;
  expect(execFileSync(process.execPath, ["--no-warnings", "--input-type=module", "-e", script], options)).toBe(text);
});

test("UTF-8 that is cut off inside a letter loses only that letter", async () => {
  expect((await decodeText(Buffer.from("Très bon café").subarray(0, -1)))?.text).toBe("Très bon caf\ufffd");
});

test.for(["", "é", `${CODE.repeat(400)}// René`, "\x1b[31m-red\x1b[0m\x07", "BM is no bitmap", "# coding: latin-1\né"])(
  "UTF-8 is read as it is, with no note (%#)",
  async (text) => expect(await decodeText(Buffer.from(text))).toEqual({ text }),
);

test("whatever is valid UTF-8 is read as that", async () => {
  const texts = fc.string({ unit: "binary" }).map((text) => `a${text.replace(/[\0\r]/g, "")}`);
  const isKept = async (text: string) => (await decodeText(Buffer.from(text)))?.text === text;
  await fc.assert(fc.asyncProperty(texts, isKept), { seed: 1 });
});

test("one bad byte in a named encoding costs one character", async () => {
  const page = Buffer.concat([Buffer.from("Le café est très bon à Besançon, "), bytes("d\xe9but")]);
  const expected = {
    text: "Le café est très bon à Besançon, d\ufffdbut",
    note: expect.stringContaining("not valid UTF-8"),
  };
  expect(await decodeText(page, { charset: "utf-8" })).toEqual(expected);
});

test("a stray NUL is not taken for UTF-16", async () => {
  expect(await decodeText(Buffer.from("name,city,fee\nMüller\0,Köln,49 €\nRenée,Besançon,12 €\n"))).toBeUndefined();
});

test("a change to a Latin-1 file is sent with its patch", async () => {
  const { box, use } = await openToolbox({ settings: SETTINGS });
  repositoryIn(box).commit({ "a.js": CODE });
  write(join(box.project, "a.js"), bytes(`${CODE}// by Ren\xe9\n`));
  await use("gemini_analyze", { git: "working", instructions: "Explain." });
  expect(box.api.requests[0].prompt).toContain("+// by René");
});

test("a meta tag counts after a long head", async () => {
  const page = bytes(`<!--${" ".repeat(5000)}--><meta charset="iso-8859-2">\xa3\xf3d\xbc`);
  expect(await decodeText(page, { isHtml: true })).toEqual({ text: expect.stringMatching(/Łódź$/) });
});

test("files that were read alike share one note", async () => {
  const { box, use } = await openToolbox({ settings: SETTINGS });
  for (const name of ["a.js", "b.js"]) write(join(box.project, name), bytes(`${CODE}// by Ren\xe9\n`));
  const { text } = await use("gemini_analyze", { paths: ["."], instructions: "Explain." });
  expect(text).toContain("a.js, b.js: Read as windows-1252");
  expect(box.api.requests[0].prompt).toContain("// by René");
});
