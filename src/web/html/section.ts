// Finds the element that an address's `#fragment` names, and follows it into the Markdown.
import { type ChildNode, type Element, isTag, isText } from "domhandler";
import { ancestorsOf, first, isHeading } from "./tree.ts";

/** No parsed text holds it. */
export const SECTION_MARK = "\0";

export function sectionNamed(root: Element, fragment: string): Element | undefined {
  // Sites that render their users' Markdown put this before each id.
  const names = [fragment, `user-content-${fragment}`];
  const target = first(
    root,
    ({ name, attribs }) => names.includes(attribs.id ?? "") || (name === "a" && names.includes(attribs.name ?? "")),
  );
  if (!target) return undefined;
  const isPermalink = target.attribs.href === `#${fragment}`;
  const beside = isPermalink ? target.parent?.children.filter(isTag).filter(isHeading) : [];
  return ancestorsOf(target).find(isHeading) ?? (beside?.length === 1 ? beside[0] : target);
}

/** Puts the mark after the first words in the section, or after it if it is an empty anchor. */
export function markSection(root: Element, section: Element): void {
  let hasStarted = false;
  const mark = (node: ChildNode): boolean => {
    hasStarted ||= node === section;
    if (isTag(node)) return node.children.some(mark);
    if (!hasStarted || !isText(node) || !node.data.trim()) return false;
    const words = node.data.trimEnd();
    node.data = words + SECTION_MARK + node.data.slice(words.length);
    return true;
  };
  mark(root);
}
