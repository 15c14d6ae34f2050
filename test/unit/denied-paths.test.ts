import { mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { nativeRules } from "../../src/backends/gemini-cli/native-rules.ts";
import { uniformPolicy } from "../../src/core/policy.ts";
import { deniedPathsIn, isDenied, whyNotSearchable } from "../../src/workspace/policy/denied-paths.ts";
import { limitsOf } from "../../src/workspace/policy/limits.ts";
import { sandbox } from "../support/fixtures.ts";
import { write } from "../support/sandbox.ts";

test("a link is followed even to a file or folder that does not exist yet, and a loop of links ends", async () => {
  const { project } = await sandbox();
  const at = (path: string) => join(project, path);
  mkdirSync(at("secrets"));
  const links = { file: "secrets/new.key", folder: "secrets/new", chain: "file", plain: "notes", a: "b/x", b: "a/x" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, at(name));
  const denied = ["file", "folder/key", "chain", "plain", "a"].filter((path) => isDenied(at(path), [at("secrets")]));
  expect(denied).toEqual(["file", "folder/key", "chain"]);
});

const TOOLS = ["read", "write", "bash"];
const UNRESTRICTED = { tools: { active: TOOLS, registered: TOOLS }, policy: uniformPolicy(true), trusted: false };

const listIn = (cwd: string, deniedPaths: string[]) =>
  deniedPathsIn(
    { settings: { current: { accounts: [], deniedPaths } }, env: {}, home: "/h", root: "/h/.pi" } as any,
    cwd,
  );

test.each([
  ["*.key", ["a.key", ".key", ".x/y/a.key", "a.key/b", "/h/a.key"], ["a.keys", "key", "."]],
  ["*secret*", ["my-secrets/a"], ["a", "/secret [1]/p/a"]],
  ["secrets/**", ["secrets/a", "secrets/.a/b"], ["a/secrets/b", "secrets2/a"]],
  ["~/clients/*/contracts", ["/h/clients/a/contracts", "/h/clients/a/contracts/b"], ["/h/clients/a/b/contracts"]],
  ["**/old (1)/*.{pem,p12}", ["old (1)/a.pem", "a/old (1)/b.p12"], ["old 1/a.pem", "old (1)/a.txt"]],
  ["id_[!a]?/", ["x/id_b1/y"], ["id_a1", "id_b"]],
  ["app/[id]", ["app/[id]/page.ts"], ["app/page.ts"]],
  [".env", [".env"], ["a/.env"]],
  ["Vertr\u00e4ge", ["Vertra\u0308ge/a"], ["Vertrage/a"]],
  ["Vertra\u0308ge/*.pdf", ["Vertr\u00e4ge/a.pdf"], ["Vertr\u00e4ge/a.txt"]],
  ["*", ["a", ".a/b", "/h/a"], []],
])("%s, in our own check and in Gemini CLI's rules", (entry, denied, allowed) => {
  const cwd = "/secret [1]/p";
  const deniedPaths = listIn(cwd, [entry]);
  const paths = [...denied, ...allowed];
  expect(paths.filter((path) => isDenied(resolve(cwd, path), deniedPaths))).toEqual(denied);

  const rules = nativeRules(limitsOf(undefined, { folder: cwd, deniedPaths, ...UNRESTRICTED }));
  const isRefused = (file_path: string) =>
    rules.some(
      ({ decision, argsPattern }) =>
        decision === "deny" && argsPattern && new RegExp(argsPattern).test(JSON.stringify({ file_path })),
    );
  // The CLI itself keeps its tools inside the project.
  const inside = paths.filter((path) => !path.startsWith("/h/"));
  expect(inside.filter(isRefused)).toEqual(denied.filter((path) => inside.includes(path)));
});

test("a search is refused only for a folder that holds something denied", async () => {
  const { project } = await sandbox();
  for (const name of ["a/b/id.key", "docs/readme", "de/Vertra\u0308ge/1"]) write(join(project, name), "");
  symlinkSync("a", join(project, "link"));
  const list = listIn(project, ["*.key", "de/Vertr\u00e4ge"]);
  const reasons = await Promise.all(
    ["a", "link", "de", "docs"].map((name) => whyNotSearchable(join(project, name), list)),
  );
  expect(reasons).toEqual([
    ...["id.key", "id.key", "Vertr\u00e4ge"].map((name) => expect.stringContaining(name)),
    undefined,
  ]);
});

test.each([
  [["secrets/**"], ["/h/.aws/config", "/h/.ssh/config", "/p/secrets/a"]],
  [[], ["/h/.aws/config", "/h/.ssh/config"]],
  [["!~/.aws"], ["/h/.ssh/config"]],
  [
    ["!~/.aws", "~/.aws/config"],
    ["/h/.aws/config", "/h/.ssh/config"],
  ],
])("%j adds to the defaults, and opens only one that it names", (entries, denied) => {
  const paths = ["/h/.aws/config", "/h/.ssh/config", "/p/secrets/a"];
  expect(paths.filter((path) => isDenied(path, listIn("/p", entries)))).toEqual(denied);
});
