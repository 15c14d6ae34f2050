import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { jsonIn } from "../../core/json.ts";
import { faultsAgainst, type Schema } from "../../toolbox/json-schema.ts";

/** The complete items of a list in a reply, which may be cut off or not fit its schema, and the text of the others. */
export function listIn<Item>(reply: string, name: string, itemSchema: Schema): { items: Item[]; rest: string } {
  const json = reply.slice(Math.max(0, reply.indexOf("{")));
  // This parser reads as far as it can, and closes whatever is still open there.
  const tree = parseTree(json);
  const nodes = (tree && findNodeAtLocation(tree, [name])?.children) ?? [];
  const { complete = [], broken = [] } = Object.groupBy(
    nodes.map(({ offset, length }) => json.slice(offset, offset + length)),
    (text) => (faultsAgainst(itemSchema, jsonIn(text)).length === 0 ? "complete" : "broken"),
  );
  return { items: complete.map((text) => JSON.parse(text)), rest: broken.join("\n") };
}
