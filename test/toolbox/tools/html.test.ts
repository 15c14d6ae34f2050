import { marked } from "marked";
import { describe, expect, test } from "vitest";
import { contentsOf } from "../../../src/web/contents.ts";
import { convertHtml } from "../../../src/web/html/convert.ts";

const ADDRESS = "https://a.example/docs/tides";
const markdownOf = (html: string, address = ADDRESS) => convertHtml(html, address).markdown;
const read = (body: string, fragment = "", contentType = "text/html") =>
  contentsOf({ url: ADDRESS, contentType, chunks: [Buffer.from(body)], fragment });
const sentence = (about: string) => `This sentence is about ${about}, and is long enough to be taken for prose.`;
const paragraphs = (about: string, count = 1) => `<p>${sentence(about)}</p>`.repeat(count);
const ARTICLE = `<h1>Tides</h1>${paragraphs("tides", 6)}`;

describe("code is exact", () => {
  const CODE = "if a:\n    go()\n\nstop()";
  const lines = (wrap: (line: string, number: number) => string, between = "") =>
    CODE.split("\n")
      .map((line, index) => wrap(line, index + 1))
      .join(between);

  test.for([
    ["spans of white space", '<pre>if<span class="w"> </span>a:\n<span class="w">    </span>go()\n\nstop()\n</pre>'],
    ["a div for each line", `<pre>${lines((line) => `<div>${line}</div>`)}</pre>`],
    ["a div and a line feed", `<pre>${lines((line) => `<div>${line}</div>`, "\n")}</pre>`],
    ["a div and a break", `<pre>${lines((line) => `<div>${line}<br></div>`)}</pre>`],
    ["a span for each line", `<pre>${lines((line) => `<span class="line">${line}</span>`)}</pre>`],
    ["a span and a line feed", `<pre>${lines((line) => `<span class="line">${line}</span>`, "\n")}</pre>`],
    ["a span and a break", `<pre>${lines((line) => `<span class="token-line">${line}</span>`, "<br>")}</pre>`],
    ["breaks and hard spaces", `<pre>${lines((line) => line.replaceAll(" ", "&nbsp;"), "<br>")}</pre>`],
    ["numbers in the lines", `<pre>${lines((line, n) => `<span class="linenos">${n}</span>${line}`, "\n")}</pre>`],
    ["a column of numbers", `<table><tr><td><pre>1\n2\n3\n4</pre><td><pre>${CODE}</pre></table>`],
    ["a row for each line", `<table>${lines((line, n) => `<tr><td class="line-number">${n}<td>${line}`)}</table>`],
    ["numbers that are links", `<pre>${lines((line, n) => `<a href="#${n}">${n}</a>${line}`, "\n")}</pre>`],
    ["no pre", `<div class="fragment">${lines((line) => `<div class="line">${line}</div>`)}</div>`],
    ["breaks in a code tag", `<p><code>${lines((line) => line.replaceAll(" ", "&nbsp;"), "<br>")}</code>`],
    [
      "an editor's styles",
      `<div style="font-family: monospace; white-space: pre">${lines((line) => `<div>${line}</div>`)}</div>`,
    ],
    ["labels", `<pre><div>py</div><div><code>${CODE}</code><a href="/run">Try</a></div><button>Copy</button></pre>`],
  ])("with %s", ([, html]) => {
    expect(markdownOf(html)).toBe(`\`\`\`\n${CODE}\n\`\`\``);
  });

  test.for([
    "<ol><li><ul><li>Run:%</ul></ol>",
    "<blockquote>%</blockquote>",
    "<table><tr><th>A<th>B<tr><td>x<td>%</table>",
  ])("as Markdown is parsed, within %s", (around) => {
    const code = "a | b\n  ```\n\n\n# c";
    const found = [];
    const html = around.replace("%", `<pre><code class="language-sh">${code}</code></pre>`);
    marked.walkTokens(marked.lexer(markdownOf(html)), (token) => void (token.type === "code" && found.push(token)));
    expect(found).toMatchObject([{ lang: "sh", text: code }]);
  });
});

describe("a formula comes once, as LaTeX", () => {
  const half = "<mfrac><mn>1</mn><mn>2</mn></mfrac>";
  const annotated = `<math><semantics>${half}<annotation encoding="application/x-tex">\\frac{1}{2}</annotation></semantics></math>`;
  test.for([
    ["MathML", `<math>${half}</math>`],
    ["KaTeX", `<span class="katex"><span>${annotated}</span><span class="katex-html">21</span></span>`],
    ["MathJax 2", '<span class="MathJax_Preview">1/2</span><script type="math/tex">\\frac{1}{2}</script>'],
    [
      "MathJax 3",
      `<mjx-container><mjx-math>12</mjx-math><mjx-assistive-mml><math>${half}</math></mjx-assistive-mml></mjx-container>`,
    ],
    [
      "MediaWiki",
      `<span class="mwe-math-element"><span style="display: none">${annotated}</span><img alt="half"></span>`,
    ],
    ["source for a script", '<span class="math">\\(\\frac{1}{2}\\)</span>'],
  ])("from %s", ([, html]) => {
    expect(markdownOf(`<p>Take ${html} of it`)).toBe("Take $\\frac{1}{2}$ of it");
  });
});

test.for([
  ["<math><msup><mn>10</mn><mn>3</mn></msup></math>", "$10^{3}$"],
  ["x<sup>n+1</sup> and a<sub>i</sub> in H<sub>2</sub>O", "x^{n+1} and a_i in H2O"],
  ['<script src="mathjax.js"></script><p>$5 or $6 for $a_1 * b$', "$5 or $6 for $a_1 * b$"],
  [
    '<h2>Types<a href="#types">¶</a></h2><a href="/t">T</a> <a href="/t">T</a>',
    "## Types\n\n[T](https://a.example/t) T",
  ],
  ['<base href="/v2/"><a href="api">API</a>', "[API](https://a.example/v2/api)"],
  ['<a href="/moon"><h2>Moon</h2><p>Why</p></a>', "## [Moon](https://a.example/moon)\n\nWhy"],
  ["<p>1. *a* snake_case &lt;T&gt;<b> b </b>c", "1\\. \\*a\\* snake_case \\<T> **b** c"],
  ["<table><tr><th>A<tr><td>1<td>2<td>3</table>", "| A |  |  |\n| --- | --- | --- |\n| 1 | 2 | 3 |"],
  [
    '<pre><code class="language-js cjs">a()</code><code class="language-js mjs">b()</code></pre>',
    "```js\na()\n```\n\n```js\nb()\n```",
  ],
  ["<table><tr><th>A<th><code>long<br>int</code></table>", "| A | `long int` |\n| --- | --- |"],
  ['<div class="verse"><div class="line">Ebb</div><div class="line">Flow</div></div>', "Ebb\n\nFlow"],
  [
    '<pre><a href="/t">Tide</a> *\n<a href="/n">next</a> (<code>int day</code>);</pre>',
    "```\nTide *\nnext (int day);\n```",
  ],
  ["<svg><text>Ebb</text><path/><text>Slack</text><text>Flow</text></svg>", "![Drawing: Ebb, Slack, Flow]()"],
  [
    "<table><tr><td>1<td>Run<pre>a\nb</pre>then<pre>c</pre></table>",
    "1\n\nRun\n\n```\na\nb\n```\n\nthen\n\n```\nc\n```",
  ],
  ['<table><tr><td class="code">404<td>Not found</table>', "| 404 | Not found |\n| --- | --- |"],
  ['<ol start="3"><li>a<ul><li>b</ul><li>c</ol>', "3. a\n   - b\n4. c"],
])("%s is written as %s", ([html, markdown]) => {
  expect(markdownOf(html)).toBe(markdown);
});

describe("the body is found", () => {
  test.for([
    ["in several mains", `<main><h1>Tides</h1></main><main>${paragraphs("tides")}</main>`],
    ["outside main", `<main><h1>Tides</h1></main><div>${paragraphs("tides")}</div>`],
    ["in a root that a script reveals", `<div style="visibility: hidden"><h1>Tides</h1>${paragraphs("tides")}</div>`],
    [
      "in noscript",
      `<form hidden><input type="password"></form><noscript><h1>Tides</h1>${paragraphs("tides")}</noscript>`,
    ],
    ["in a wrapper named for its sidebar", `<div class="sidebar-layout"><h1>Tides</h1>${paragraphs("tides")}</div>`],
    [
      "in React's streamed parts",
      `<main><h1>Tides</h1><!--$?--><template id="B:0"></template>Loading…<!--/$--></main>
       <div hidden id="S:0"><template id="P:1"></template></div><div hidden id="S:1">${paragraphs("tides")}</div>
       <script>$RS("S:1","P:1")</script><script>$RC("B:0","S:0")</script>`,
    ],
  ])("%s", async ([, html]) => {
    expect((await read(html)).markdown).toBe(`# Tides\n\n${sentence("tides")}`);
  });
});

test("a streamed part that is to fill a place in itself is read once", () => {
  const html = '<div hidden id="S:0"><p>Ebb<template id="P:0"></template></div><script>$RS("S:0","P:0")</script>';
  expect(markdownOf(html)).toBe("Ebb");
});

describe("beside an article", () => {
  test.for([
    `<footer>${paragraphs("it")}</footer>`,
    `<div class="relatedPosts">${paragraphs("it")}</div>`,
    `<div id="comments">${paragraphs("it")}</div>`,
    `<div id="cookie-notice">${paragraphs("it", 20)}<button>Agree</button></div>`,
    `<div hidden>${paragraphs("it")}</div>`,
    "<noscript>Turn JavaScript on.</noscript>",
    '<div><a href="/a">Home</a> <a href="/b">About</a></div>',
  ])("chrome %# is dropped", (html) => {
    expect(markdownOf(ARTICLE + html)).toBe(markdownOf(ARTICLE));
  });

  test.for([
    `<section id="navigation"><h2>Navigation</h2>${paragraphs("it")}</section>`,
    `<div class="tag-share">${paragraphs("it")}</div>`,
    `<div class="admonition-you-can-t-share-it admonition">${paragraphs("it")}</div>`,
    `<aside>${paragraphs("it")}</aside>`,
    `<div role="tabpanel" hidden>${paragraphs("it")}</div>`,
    '<div class="signature">about it(a: number)</div>',
    '<section id="method.skip"><h4>fn skip(about it)</h4></section>',
    '<div><dl><dt><a href="/old">Deprecated</a><dd><a href="/new">All about it</a></dl></div>',
    `<div class="sidebar">${paragraphs("it")}</div>`,
    `<div class="highlights"><div class="line">News</div>${paragraphs("it")}</div>`,
    '<div class="sidebar"><pre>about it</pre></div>',
    '<p>Read <span class="tooltip">about it</span> here.</p>',
    '<ul><li><a href="/a">All about it</a><li><a href="/b">More</a></ul>',
    '<h2><a class="toc-backref" href="#id2">All about it</a><a class="headerlink" href="#all">¶</a></h2>',
    `<div id="s-related-work"><span id="related-work"></span><h2>Related work</h2>${paragraphs("it")}</div>`,
    `<div id="sec-pager"><div class="titlepage"><h2>1.4. Pager</h2></div>${paragraphs("it")}</div>`,
    `<div><h2><a id="_the_pager"/>The pager</h2></div> ${paragraphs("it")}`,
    `<div class="paragraph" id="recommended-storage-settings">${paragraphs("it")}</div>`,
    `<section><h2>Moon</h2><aside class="topic">${paragraphs("it")}</aside></section>`,
    '<p>Two are these:</p><div><ul><li><a href="/a">All about it</a><li><a href="/b">More</a></ul></div>',
    '<div><h2>See also</h2><div><a href="/a">All about it</a> <a href="/b">More</a></div></div>',
    '<div><p>See <a href="/a">All about it</a> and <a href="/b">More about it</a>.</p></div>',
    '<div class="itemizedlist"><ul><li><p><a href="/a">All about it</a><li><p><a href="/b">More</a></ul></div>',
  ])("content %# is kept, though it looks like chrome", (html) => {
    expect(markdownOf(ARTICLE + html)).toContain("about it");
  });

  test("a menu of the whole manual is dropped, however long it is", () => {
    const page = ARTICLE + paragraphs("it", 8);
    expect(markdownOf(`<nav>${'<a href="/a">Another function</a>'.repeat(3000)}</nav>${page}`)).toBe(markdownOf(page));
  });

  test("a short question stays with its long answers", () => {
    expect(markdownOf(`<div>${paragraphs("a question")}</div><div>${paragraphs("it", 50)}</div>`)).toContain(
      "a question",
    );
  });

  test.for(['<main>%<div class="comments">@</div></main>', '<main>%</main><div id="comments">@</div>'])(
    "comments that are left out are named, with the way to read them: %#",
    async (layout) => {
      const html = layout.replace("%", ARTICLE).replace("@", paragraphs("a reply"));
      expect(await read(html)).toMatchObject({
        markdown: markdownOf(ARTICLE),
        note: expect.stringContaining("#comments"),
      });
      const { markdown, sectionStart, note } = await read(html, "comments");
      expect([markdown.slice(sectionStart), note]).toEqual([sentence("a reply"), undefined]);
    },
  );

  test("a guessed encoding is named beside comments that are left out", async () => {
    const chunks = [Buffer.from(`${ARTICLE}<div id="comments">${paragraphs("a café")}</div>`, "latin1")];
    expect((await contentsOf({ url: ADDRESS, chunks })).note).toMatch(/windows-1252.*#comments/);
  });

  test("a count of comments needs no note", async () => {
    expect((await read(`${ARTICLE}<div class="comments">No comments yet</div>`)).note).toBeUndefined();
  });

  test("comments are kept in a discussion", () => {
    const html = `${ARTICLE}<div class="comments">${paragraphs("a reply")}</div>`;
    expect(markdownOf(html, "https://a.example/questions/1")).toContain("a reply");
  });
});

test.for([
  [
    '<title>Tides</title><meta property="article:published_time" content="2024-03-05T23:00:00-08:00"><p>Words',
    "text/html",
  ],
  ['<script type="application/ld+json">{"datePublished": "2024-03-05"}</script><h1>Tides</h1>', "text/html"],
  ['<article><h1>Tides</h1><time datetime="2024-03-05">Tuesday</time></article>', "text/html"],
  ["---\ndate: 2024-03-05\n---\n# Tides", "text/markdown"],
])("the title and the date are read from %s", async ([body, type]) => {
  expect(await read(body, "", type)).toMatchObject({ title: "Tides", published: "2024-03-05" });
});

test.for([
  [`${ARTICLE}<h2 id="neap">Weak tides</h2>`, "text/html"],
  [`${ARTICLE}<section id="neap"><h2>Weak tides</h2></section>`, "text/html"],
  [`${ARTICLE}<a name="neap"></a><h2>Weak tides</h2>`, "text/html"],
  [
    `${ARTICLE}<div><h2>Weak tides</h2><a id="user-content-neap" href="#neap" aria-hidden="true"></a></div>`,
    "text/html",
  ],
  ["```\n# neap\n```\n## Weak tides {#neap}", "text/markdown"],
])("section %# is found, and the page stays whole", async ([body, type]) => {
  const { markdown, sectionStart } = await read(body, "neap", type);
  expect(markdown.slice(sectionStart)).toMatch(/^## Weak tides/);
  expect(markdown).toBe((await read(body, "", type)).markdown);
});

test.for([
  ["0; URL='../new'", "", "moved"],
  ["5;url=/new", "<p>We have moved.", "moved"],
  ["5;url=/new", paragraphs("tides", 20), "read"],
  ["1800;url=/sign-out", ARTICLE, "read"],
  ["0;url=tides", ARTICLE, "read"],
])("a refresh of %s", async ([content, body, outcome]) => {
  expect((await read(`<meta http-equiv="Refresh" content="${content}">${body}`)).outcome).toBe(outcome);
});

test("a file starts at the line that its address names", async () => {
  expect(await read("one\ntwo\nthree", "L2-L3", "text/plain")).toMatchObject({ sectionStart: 4 });
});
