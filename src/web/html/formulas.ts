// Reduces each formula to one `<math>` that holds its LaTeX. Pages often carry a formula two or three times over.
import { type ChildNode, type Element, isTag, isText, Text } from "domhandler";
import { getOuterHTML } from "domutils";
import { MathMLToLaTeX } from "mathml-to-latex";
import { elementOf, first, matching, outermost, rewrite, setChildren, type Test, textOf } from "./tree.ts";

/** MathML, or what KaTeX, MathJax 3 and MediaWiki put around it and its picture. */
const isFormula = matching("math", ".katex-display", ".katex", "mjx-container", ".mwe-math-element");
const isMathJaxSource = matching("script[type^='math/tex']");
/** What MathJax 2 draws before the script that holds the source. */
const isMathJaxDrawing = matching("[class^=MathJax]");
const isPictureOfFormula = matching("img.latex[alt]", "img.tex[alt]", "img.math[alt]", ".math > img[alt]");
const isTexAnnotation = matching("annotation[encoding='application/x-tex']");
const isDisplayed = matching("[display=block]", "[display=true]", ".katex-display", "[type*='mode=display']");
const isTypesetter: Test = (element) => /mathjax|katex/i.test(element.attribs.src ?? textOf(element));
const isMarkedAsMath = matching(".math", ".arithmatex", ".math-container", "math-renderer");
const isLiteral = matching("pre", "code", "script", "style", "math");
/** Between single dollars it must look like LaTeX, or two prices would make a formula. */
const DELIMITED =
  /\$\$([^$]{1,5000})\$\$|\\\[(.{1,5000}?)\\\]|\\\((.{1,2000}?)\\\)|\$(?=[^$]{0,500}[\\^_])([^$\s](?:[^$]{0,500}[^$\s])?)\$(?!\d)/gs;

export function normalizeFormulas(root: Element): void {
  const scripts = outermost(root, ({ name }) => name === "script");
  const hasSources = scripts.some(isMathJaxSource);
  rewrite(root, (element) => {
    if (hasSources && isMathJaxDrawing(element)) return [];
    const latex = latexOf(element);
    return latex ? [formula(latex, isDisplayed(element) || first(element, isDisplayed) !== undefined)] : undefined;
  });
  markDelimited(root, scripts.some(isTypesetter));
}

function formula(latex: string, isBlock: boolean): Element {
  const bare = latex
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^\{\\(?:display|text)style (.*)\}$/, "$1");
  return elementOf("math", bare.trim(), { display: isBlock ? "block" : "inline" });
}

function latexOf(element: Element): string | undefined {
  if (isMathJaxSource(element)) return textOf(element);
  if (isPictureOfFormula(element)) return element.attribs.alt;
  if (!isFormula(element)) return undefined;
  const math = element.name === "math" ? element : first(element, ({ name }) => name === "math");
  if (!math) return first(element, ({ attribs }) => "data-latex" in attribs)?.attribs["data-latex"];
  const annotation = first(math, isTexAnnotation);
  return annotation ? textOf(annotation) : (math.attribs.alttext ?? latexOfMathMl(math));
}

function latexOfMathMl(math: Element): string {
  try {
    return MathMLToLaTeX.convert(getOuterHTML(math, { xmlMode: true })) || textOf(math);
  } catch {
    // One malformed formula must not cost the page.
    return textOf(math);
  }
}

/** Finds the LaTeX that a script would have typeset, so that it is not escaped as prose is. */
function markDelimited(element: Element, isTypeset: boolean): void {
  for (const child of element.children) {
    if (isTag(child) && !isLiteral(child)) markDelimited(child, isTypeset || isMarkedAsMath(child));
  }
  if (!isTypeset) return;
  setChildren(
    element,
    element.children.flatMap((child) => (isText(child) ? splitAtFormulas(child.data) : child)),
  );
}

function splitAtFormulas(text: string): ChildNode[] {
  const nodes: ChildNode[] = [];
  let end = 0;
  for (const { 0: whole, 1: dollars, 2: brackets, 3: parentheses, 4: dollar, index } of text.matchAll(DELIMITED)) {
    const displayed = dollars ?? brackets;
    nodes.push(new Text(text.slice(end, index)), formula(displayed ?? parentheses ?? dollar ?? "", Boolean(displayed)));
    end = index + whole.length;
  }
  return [...nodes, new Text(text.slice(end))];
}
