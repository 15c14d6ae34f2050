import { isRecord, referredTo } from "../../core/json.ts";

/** Google takes these as they are. It does not support others, such as `pattern`, so the caller checks the answer. */
const PLAIN = ["type", "format", "title", "description", "required", "minimum", "maximum", "minItems", "maxItems"];
const NESTING = ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf"];
/** Without these, the rest of a schema could rule out a right answer. */
const INEXPRESSIBLE = ["allOf", "patternProperties"];
/** This also stops at a recursive schema, which Google takes only in some forms. */
const MAX_NODES = 500;

/** The part of a JSON Schema that Google supports, with references written out, or `undefined` if it has none. */
export function responseSchemaOf(root: object): unknown {
  let nodes = 0;
  let isExpressible = true;

  const convert = (node: unknown): unknown => {
    if (Array.isArray(node)) return node.map(convert);
    if (!isRecord(node)) return node;
    const isDraft7Tuple = Array.isArray(node.items);
    if (++nodes > MAX_NODES || isDraft7Tuple || INEXPRESSIBLE.some((name) => name in node)) isExpressible = false;
    if (!isExpressible) return undefined;
    const target = typeof node.$ref === "string" ? convert(referredTo(root, node.$ref)) : undefined;
    return { ...Object(target), ...Object.fromEntries(Object.entries(node).flatMap(convertKeyword)) };
  };
  const convertKeyword = ([keyword, value]: [string, unknown]): [string, unknown][] => {
    if (PLAIN.includes(keyword)) return [[keyword, value]];
    if (NESTING.includes(keyword)) return [[keyword, convert(value)]];
    if (keyword === "properties" && isRecord(value)) {
      return [[keyword, Object.fromEntries(Object.entries(value).map(([name, field]) => [name, convert(field)]))]];
    }
    const choices = keyword === "const" ? [value] : keyword === "enum" && value;
    const isEnum = Array.isArray(choices) && choices.every((choice) => ["string", "number"].includes(typeof choice));
    return isEnum ? [["enum", choices]] : [];
  };

  const converted = convert(root);
  return isExpressible && Object.keys(Object(converted)).length > 0 ? converted : undefined;
}
