// The project's Markdown pages, parsed, for the tests that keep them true.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked, type Token } from "marked";
import { PACKAGE } from "./sandbox.ts";

export interface Page {
  /** From the package's folder, with forward slashes. */
  path: string;
  text: string;
  /** Every token, nested ones included. */
  tokens: Token[];
}

export function parsePage(path: string, text: string): Page {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(text), (token) => void tokens.push(token));
  return { path, text, tokens };
}

export const readPage = (path: string): Page => parsePage(path, readFileSync(join(PACKAGE, path), "utf8"));

export const PAGES = globSync(["*.md", "docs/*.md"], { cwd: PACKAGE })
  .sort()
  .map((path) => readPage(path.replaceAll("\\", "/")));

export const codeBlocksIn = ({ tokens }: Page): { lang: string; text: string }[] =>
  tokens.flatMap((token) => (token.type === "code" ? { lang: token.lang ?? "", text: token.text } : []));

/** The first block of code under a heading of the page on hosts. */
export function installLines(heading: string): string {
  const [, section] = readPage("docs/hosts.md").text.split(`## ${heading}\n`);
  return codeBlocksIn(parsePage(heading, section))[0].text;
}
