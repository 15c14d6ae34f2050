// Removes what a site marks as not its content. The less sure a kind of mark is, the less of the page it may take.
import { type Element, isTag, isText } from "domhandler";
import { findAll } from "domutils";
import { measure, NO_SIZE, type Size } from "./sizes.ts";
import { ancestorsOf, first, isBlock, isHeading, matching, outermost, remove, type Test, textOf } from "./tree.ts";

interface Rule {
  /** `words` are those of its class and id. */
  marksOf(element: Element, words: string[], size: Size): string[];
  weightOf(size: Size): number;
  /** A mark that is on more of the page than this is on its content, and is ignored. */
  maxShare: number;
}

const wordsIn = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

const ROLES = wordsIn(
  "navigation banner contentinfo complementary search dialog alertdialog menu menubar toolbar tooltip",
);
/** Words of a class or id that mean chrome, whatever it holds. */
const SURE_WORDS = wordsIn(`
  nav navbar navigation breadcrumb breadcrumbs pagination pager toc sidebar footer masthead share sharing related
  recommended trending newsletter advertisement modal popup respond bio`);
/** Words that content can have too. They mean chrome only where there is hardly a sentence. */
const LIKELY_WORDS = wordsIn(`
  menu toolbar skip social popular subscribe signup login promo cta ad ads advert sponsored tooltip dropdown tags
  meta reactions feedback actions controls editsection headerlink btn button widget userinfo profile extras stats
  avatar vote`);
const MAX_SLIGHT_PROSE_BYTES = 200;
/** A menu of a whole manual counts for no more than this, or it would outweigh the page that it is on. */
const MAX_MENU_BYTES = 20_000;
/** A class that tells of the element's neighbours or subject, such as `has-sidebar` or `tag-social`. */
const MODIFIER = /^(?:has|with|no|is|tag|category|topic|admonition)[-_]|[:[]|--(?:has|with|no)/;

const isChromeTag = matching(
  "nav, dialog, textarea, footer:not(blockquote footer)",
  // A button that opens something is labelled with a question, or with the name of a tab.
  "button:not([aria-controls], [role=tab], :is(h1, h2, h3, h4, h5, h6, dt, th) button:only-child)",
  "aside:not([role*=note], [class*=note], [class*=callout], [class*=admonition], [class*=infobox])",
);
const asksForConsent = matching(":has(button):not(:has(h1, main, article))");
/** In a book, a sidebar is a box between paragraphs. */
const isBoxInText = matching("p + .sidebar");
/** What is given an id only to be linked to. */
const isPlaceInText = matching("dt", "a:not([href])", ".paragraph");
const SECTION_PREFIX = /^(?:s|sec|sect|section|ch|chapter|user-content)[-_]/;
const mayBeComments = matching("[class*=comments i]", "[id*=comments i]");
const holdsTitle = matching(":has(h1)");
const holdsTableOrCode = matching(":has(th, code)");
const isFormToFill = matching("form:has(textarea, input[type=text], input[type=email], input[type=search])");

/** Short text counts for a little, since some pages have no sentences. */
const mostlyProse = ({ prose, text }: Size): number => prose + text / 10;

const CONSENT_NOTICES: Rule = {
  marksOf: (element, words) =>
    words.some((word) => /^(?:cookies?|consent|gdpr)$/.test(word)) && asksForConsent(element) ? ["consent"] : [],
  weightOf: mostlyProse,
  maxShare: 0.98,
};
const landmarks = (asidesInText: Set<Element>): Rule => ({
  marksOf(element) {
    const { role = "" } = element.attribs;
    return isChromeTag(element) && !asidesInText.has(element) ? [element.name] : ROLES.has(role) ? [role] : [];
  },
  weightOf: ({ prose, text }) => prose + Math.min(text, MAX_MENU_BYTES) / 10,
  maxShare: 0.7,
});
const SURE_NAMES: Rule = {
  marksOf(element, words, { prose }) {
    if (isBoxInText(element)) return [];
    const marks = words.filter((word) => SURE_WORDS.has(word));
    return marks.length > 0 && prose > MAX_SLIGHT_PROSE_BYTES && holdsTitle(element) ? [] : marks;
  },
  weightOf: mostlyProse,
  maxShare: 0.5,
};
const namedAs = (name: string): Rule => ({
  marksOf: (_element, words) => words.filter((word) => word === name),
  weightOf: mostlyProse,
  maxShare: 0.45,
});
const LIKELY_NAMES: Rule = {
  marksOf(element, words, { prose }) {
    if (prose > MAX_SLIGHT_PROSE_BYTES) return [];
    const marks = isFormToFill(element) ? ["form"] : words.filter((word) => LIKELY_WORDS.has(word));
    return marks.length > 0 && holdsTableOrCode(element) ? [] : marks;
  },
  weightOf: ({ text }) => text,
  maxShare: 0.25,
};

/** In a discussion, comments are the content. Anywhere else, a signature is likely to be a function's. */
export function removeChrome(root: Element, isProtected: Test, isDiscussion: boolean): void {
  const rules = [
    CONSENT_NOTICES,
    landmarks(asidesInText(root)),
    SURE_NAMES,
    namedAs(isDiscussion ? "signature" : "comments"),
    LIKELY_NAMES,
  ];
  const words = new Map(findAll(() => true, root).map((element) => [element, wordsOf(element)]));
  for (const rule of rules) {
    if (!first(root, (element) => rule.marksOf(element, words.get(element) ?? [], NO_SIZE).length > 0)) continue;
    const marked = markedBy(rule, root, words);
    remove(root, (element) => marked.has(element) && !isProtected(element) && !isInSentence(element));
  }
}

/** Those that come after a paragraph or a heading. The selector `p ~ aside` would take quadratic time. */
function asidesInText(root: Element): Set<Element> {
  const parents = new Set(findAll(({ name }) => name === "aside", root).map(({ parent }) => parent));
  return new Set(
    [...parents].flatMap((parent) => {
      const siblings = parent?.children.filter(isTag) ?? [];
      const start = siblings.findIndex((sibling) => sibling.name === "p" || isHeading(sibling));
      return start < 0 ? [] : siblings.slice(start).filter(({ name }) => name === "aside");
    }),
  );
}

/** Readers' comments, where there is more than a count of them or a heading. */
export const commentsIn = (root: Element): Element | undefined =>
  outermost(root, (element) => mayBeComments(element) && wordsOf(element).includes("comments")).find(
    (comments) => measure(comments)(comments).prose > 0,
  );

function markedBy({ marksOf, weightOf, maxShare }: Rule, root: Element, words: Map<Element, string[]>): Set<Element> {
  const sizeOf = measure(root);
  const limit = maxShare * weightOf(sizeOf(root));
  const marked: { mark: string; element: Element }[] = [];
  const visit = (element: Element, inherited: string[]): void => {
    const size = sizeOf(element);
    // A wrapper of most of the page can be named for any part of it.
    const marks =
      weightOf(size) > limit
        ? []
        : marksOf(element, words.get(element) ?? [], size).filter((mark) => !inherited.includes(mark));
    for (const mark of marks) marked.push({ mark, element });
    for (const child of element.children) if (isTag(child)) visit(child, [...inherited, ...marks]);
  };
  visit(root, []);
  const groups = [...Map.groupBy(marked, ({ mark }) => mark).values()].map((group) =>
    group.map(({ element }) => element),
  );
  const isMinor = (group: Element[]): boolean => group.reduce((sum, each) => sum + weightOf(sizeOf(each)), 0) <= limit;
  return new Set(groups.filter(isMinor).flat());
}

function wordsOf(element: Element): string[] {
  const { class: classes = "", id = "" } = element.attribs;
  if (!(classes || id) || isHeading(element) || ["td", "th", "tr"].includes(element.name)) return [];
  const names = [...classes.split(/\s+/), isNamedForItsText(element) ? "" : id].filter((name) => !MODIFIER.test(name));
  const spaced = names.join(" ").replace(/([a-z])([A-Z])/g, "$1 $2");
  return [...new Set(spaced.toLowerCase().split(/[^a-z\d]+/))];
}

/** Whether its id is made from its text, as is that of a manual's section on cookies or on navigation. */
function isNamedForItsText(element: Element): boolean {
  const { id } = element.attribs;
  if (!id) return false;
  // Such as `method.skip` or `login(String)`. A style sheet's names do not have these signs.
  if (/[./(]/.test(id) || isPlaceInText(element) || ancestorsOf(element).some(isHeading)) return true;
  const letters = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, "");
  const heading = element.children.filter(isTag).find(isHeading) ?? openingHeadingOf(element);
  // Some generators put a word such as `s-` or `sec-` first.
  return heading !== undefined && [id, id.replace(SECTION_PREFIX, "")].map(letters).includes(letters(textOf(heading)));
}

function openingHeadingOf(element: Element): Element | undefined {
  const opening = element.children.find(isTag);
  return opening && (isHeading(opening) ? opening : openingHeadingOf(opening));
}

/** Whether it has words and lies among others or opens a heading, so that its loss would leave a hole. */
function isInSentence(element: Element): boolean {
  if (isBlock(element) || !/[\p{L}\p{N}]/u.test(textOf(element))) return false;
  const block = ancestorsOf(element).find(isBlock);
  if (block?.name === "p") return Boolean(element.prev ?? element.next);
  if (block && isHeading(block)) return element === block.children.find((child) => /\p{L}/u.test(textOf(child)));
  return [element.prev, element.next].some((node) => node && isText(node) && /\p{L}/u.test(node.data));
}
