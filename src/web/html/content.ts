// Finds a page's content. Losing content is worse than keeping chrome, so each rule gives way where it would take much.
import { type Element, isTag, isText } from "domhandler";
import { findAll, prevElementSibling } from "domutils";
import { removeChrome } from "./chrome.ts";
import { measure } from "./sizes.ts";
import { ancestorsOf, first, isHeading, matching, outermost, remove, setChildren, type Test, textOf } from "./tree.ts";

/** With less of the page's prose than this, `<main>` is not where the content is. */
const MIN_MAIN_SHARE = 0.25;
const MIN_LINK_DENSITY = 0.7;
const MIN_LINKS = 2;
/** A larger list of links is what the page is for. */
const MAX_MENU_SHARE = 0.2;

const REFERENCES = /^\W*(?:see also|references|further reading|sources)\W*$/i;

const isMain = matching("main", "[role=main]");
const isTitle: Test = ({ name }) => name === "h1";
const isLink = matching("a[href]");
const isWrapper = matching("div, section, form, header, ul");
/** Links to code, or under a term such as "Deprecated" or "See also", are part of a manual's text. */
const holdsCodeOrTerm = matching(":has(code, [class*=code], dt + dd)");

const holdsListedParagraph = matching(":has(> ul > li > p)");
/** One that is mostly links, with a full stop after the last. */
const isShortSentence: Test = ({ name, lastChild }) =>
  name === "p" && lastChild !== null && isText(lastChild) && /[.。]$/.test(lastChild.data.trimEnd());

/** `section` is the element that the address names. It is kept, as is all code. */
export function keepOnlyContent(root: Element, isDiscussion: boolean, section?: Element): void {
  keepOnlyMain(root, section);
  const kept = [...findAll(({ name }) => name === "pre", root), ...(section ? [section] : [])];
  const holders = new Set(kept.flatMap((element) => [element, ...ancestorsOf(element)]));
  const isProtected: Test = (element) => holders.has(element);
  const title = first(root, isTitle);
  removeChrome(root, isProtected, isDiscussion);
  removeLinkLists(root, isProtected);
  if (title && !first(root, isTitle)) setChildren(root, [title, ...root.children]);
}

function keepOnlyMain(root: Element, section?: Element): void {
  if (section && ![section, ...ancestorsOf(section)].some(isMain)) return;
  if (!first(root, isMain)) return;
  const sizeOf = measure(root);
  const mains = outermost(root, isMain).filter((main) => sizeOf(main).text > 0);
  const prose = mains.reduce((sum, main) => sum + sizeOf(main).prose, 0);
  if (mains.length > 0 && prose >= MIN_MAIN_SHARE * sizeOf(root).prose) setChildren(root, mains);
}

/** Whether the text leads up to it with a colon, or it is titled as an author's references. */
function isCited(list: Element): boolean {
  const before = prevElementSibling(list);
  if (before?.name === "p" && /[:：]\s*$/.test(textOf(before))) return true;
  const title = list.children.find(isTag);
  return title !== undefined && (title.name === "p" || isHeading(title)) && REFERENCES.test(textOf(title));
}

/** Menus that nothing names. They stay on a page that is mostly links, and as a list within the text. */
function removeLinkLists(root: Element, isProtected: Test): void {
  const sizeOf = measure(root);
  if (sizeOf(root).prose < sizeOf(root).linked) return;
  const isSentence: Test = (element) => element.name === "p" && sizeOf(element).prose > 0;
  const texts = new Set(findAll(isSentence, root).map(({ parent }) => parent));
  const isOnlyLinks: Test = (element) => {
    const { text, linked, prose } = sizeOf(element);
    return isWrapper(element) && prose === 0 && linked > MIN_LINK_DENSITY * text;
  };
  const isInText: Test = (element) =>
    (sizeOf(element).prose === 0 && isCited(element)) ||
    (texts.has(element.parent) && isOnlyLinks(element) && (element.name !== "div" || holdsListedParagraph(element)));
  const inText = new Set(findAll((element) => isWrapper(element) && isInText(element), root));
  const isLinkList: Test = (element) => {
    if (!isOnlyLinks(element) || inText.has(element) || first(element, isShortSentence)) return false;
    if (ancestorsOf(element).some((part) => inText.has(part) || ["li", "dd", "table"].includes(part.name)))
      return false;
    return outermost(element, isLink).length >= MIN_LINKS && !isProtected(element) && !holdsCodeOrTerm(element);
  };
  const lists = new Set(
    outermost(root, isLinkList).filter((list) => sizeOf(list).text <= MAX_MENU_SHARE * sizeOf(root).text),
  );
  remove(root, (element) => lists.has(element));
}
