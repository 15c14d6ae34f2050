import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { jsonIn } from "../../core/json.ts";
import { faultsAgainst } from "../../toolbox/json-schema.ts";
import { type Claim, REVIEW_SCHEMA } from "./findings.ts";

/** The complete findings of a reply that was cut off or does not fit its schema, and the text of the other ones. */
export function salvagedFindings(reply: string): { claims: Claim[]; rest: string } {
  const json = reply.slice(Math.max(0, reply.indexOf("{")));
  // This parser reads as far as it can, and closes whatever is still open there.
  const tree = parseTree(json);
  const items = (tree && findNodeAtLocation(tree, ["findings"])?.children) ?? [];
  const { complete = [], broken = [] } = Object.groupBy(
    items.map(({ offset, length }) => json.slice(offset, offset + length)),
    (text) =>
      faultsAgainst(REVIEW_SCHEMA.properties.findings.items, jsonIn(text)).length === 0 ? "complete" : "broken",
  );
  return { claims: complete.map((text) => JSON.parse(text)), rest: broken.join("\n") };
}
