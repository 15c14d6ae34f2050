import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { decompressed } from "../../../src/core/long-text.ts";
import { textOfOfficeFile } from "../../../src/documents/office/convert.ts";
import { contentsOf } from "../../../src/web/contents.ts";
import { PNG } from "./support.ts";

const read = (body: string | Buffer, contentType = "text/html") =>
  contentsOf({ url: "https://a.example/docs/", contentType, chunks: [Buffer.from(body)] });
const latin1 = (text: string) => Buffer.from(text, "latin1");
const unreadable = (reason: string) => ({ outcome: "unreadable", reason: expect.stringContaining(reason) });

describe("Markdown", () => {
  test.for([
    ["struck text", "<p><del>$99</del> $49, <s>new</s>", "~~$99~~ $49, ~~new~~"],
    ["a relative link", '<p>See <a href="../api">the API</a>', "See [the API](https://a.example/api)"],
    [
      "code",
      "<p>Run\n  this:</p><pre><code>if a &lt; b:\n    go()</code></pre>",
      "Run this:\n\n```\nif a < b:\n    go()\n```",
    ],
    [
      "no link without words",
      '<p>A<a href="#a"></a><a href="/"><img src="b.png"></a><img src="data:,"> <code>[](x)</code>',
      "A `[](x)`",
    ],
    ["a footnote", "<p>In 1815<sup>2</sup>", "In 1815^2"],
    ["no menu or script", "<nav>Home</nav><main><p>Words.<script>track()</script></main><p>Buy now", "Words."],
    ["no terminal escape", "<p>Tea \x1b[31m&amp; cake", "Tea & cake"],
  ])("has %s", async ([, html, markdown]) => {
    expect((await read(html)).markdown).toBe(markdown);
  });

  test("keeps each cell of a table in its column", async () => {
    const { markdown } = await read(`<table><tr><th>Feature<th>Free<th>Pro
      <tr><td>SSO<td><td>yes<tr><td>Ads<td>yes<td>
      <tr><td rowspan="2">Seats<td>1<td>5<tr><td>2<td>a|b</table>`);
    const rows = markdown.split("\n").map((row) =>
      row
        .split(/(?<!\\)\|/)
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
    expect(rows.slice(2)).toEqual([
      ["SSO", "", "yes"],
      ["Ads", "yes", ""],
      ["Seats", "1", "5"],
      ["", "2", "a\\|b"],
    ]);
  });

  test("is whole for a page of 100,000 tags, or one nested 5,000 deep", async () => {
    const rows = Array.from({ length: 17_000 }, (_, row) => `<tr><td>${row}</td><td>x</td></tr>`);
    expect(decompressed((await read(`<table>${rows.join("")}</table>`)).markdown)).toContain("| 16999 | x |");
    expect((await read(`${"<div>".repeat(5000)}deep`)).markdown).toBe("deep");
  });
});

test.for(["contract.docx", "plan.pptx", "fees.xlsx"])("%s is read, whatever type it is sent as", async (name) => {
  const path = new URL(`../media/samples/${name}`, import.meta.url);
  const { text: markdown } = await textOfOfficeFile(fileURLToPath(path));
  expect(await read(readFileSync(path), "application/octet-stream")).toMatchObject({ outcome: "read", markdown });
});

describe("decoding", () => {
  test("names a guess", async () => {
    const guessed = { markdown: "Café au lait", note: expect.stringContaining("Read as windows-1252") };
    expect(await read(latin1("<p>Caf\xe9 au lait"))).toMatchObject(guessed);
  });

  test.for([
    ["its header", latin1("<p>Caf\xe9"), "text/html; charset=ISO-8859-1", "Café"],
    ["a meta tag", latin1('<meta charset="shift_jis"><p>\x93\x8c\x8b\x9e'), "text/html", "東京"],
    ["a byte order mark", Buffer.from("\ufeffCafé", "utf16le"), "text/plain", "Café"],
    [
      "UTF-8, where text only mentions a meta tag",
      '<meta charset="latin1"> é',
      "text/plain",
      '<meta charset="latin1"> é',
    ],
    ["every kind of line end", "10\r20\r\n30", "text/plain", "10\n20\n30"],
  ])("follows %s", async ([, body, type, markdown]) => {
    expect((await read(body, type)).markdown).toBe(markdown);
  });

  test.for([
    [PNG, "text/html", "It is a picture (image/png)"],
    ["%PDF-1.7 and no more", "text/html", "a PDF that could not be converted"],
    ["a\0b", "text/plain", "binary data"],
    ["PK\x03\x04 and no more", "application/zip", "an archive or an Office file, and cannot be converted"],
    ["PK", "application/zip", "application/zip, not a web page"],
    [" ", "text/plain", "empty"],
  ])("refuses case %#, and names the cause", async ([body, type, reason]) => {
    expect(await read(body, type)).toMatchObject(unreadable(reason));
  });
});

describe("a page that stands in for another", () => {
  const obstacles = [
    ["<p>The council met on Monday.</p><p>Subscribe to continue reading.</p>", "paywall"],
    ['<h1>Welcome back</h1><input name="p" type="password">', "sign-in"],
    ["<p>Checking your browser before you go on.", "robots"],
    ['<div id="root"></div>', "JavaScript"],
    ["<p>Loading...", "JavaScript"],
  ];

  test.for(obstacles)("%s is unreadable", async ([html, reason]) => {
    expect(await read(html)).toEqual(unreadable(reason));
  });

  test.for(obstacles)("%s beside a whole article is read", async ([html]) => {
    expect((await read(`<p>${"The article goes on. ".repeat(100)}</p>${html}`)).outcome).toBe("read");
  });

  test("a long opening before a paywall, in any language, does not pass for the whole article", async () => {
    const opening = `<p>${"Der Rat tagte am Montag. ".repeat(100)}</p>`;
    const marked = '<script type="application/ld+json">{"isAccessibleForFree": "False"}</script>';
    for (const html of [marked + opening, `${opening}<p>Subscribe to keep reading.</p>`]) {
      expect(await read(html)).toMatchObject({ note: expect.stringContaining("only its opening") });
    }
    expect(await read(`<p>Subscribe to read, they say.</p>${opening}`)).toMatchObject({ note: undefined });
  });
});
