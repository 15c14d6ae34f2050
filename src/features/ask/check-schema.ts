import { ArgumentError } from "../../core/arguments.ts";
import { isRecord, referredTo } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import { faultsAgainst, patternOf, type Schema } from "../../toolbox/json-schema.ts";
import { EXAMPLES } from "./tasks.ts";

const MAX_DEPTH = 40;
const TYPES: unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];
/** The keywords that hold a schema or a list of them, and those that hold schemas by name. */
const NESTING = ["items", "prefixItems", "additionalProperties", "propertyNames", "anyOf", "oneOf", "allOf", "not"];
const NAMING = ["properties", "patternProperties", "$defs", "definitions"];
const LIMITS = ["minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength"];

const invalid = (path: string, rule: string): ArgumentError => new ArgumentError(path, rule, EXAMPLES.extract);

/** Refuses, before any request is paid for, a schema that the validator would misread. */
export function checkSchema(schema: unknown): asserts schema is Schema {
  if (!isRecord(schema)) throw invalid("schema", "must be a JSON Schema object");
  checkNode(schema, schema, "schema", 0);
  // A reference that leads only to itself shows when anything is checked.
  faultsAgainst(schema, null);
}

function checkNode(root: Schema, node: unknown, path: string, depth: number): void {
  if (typeof node === "boolean") return;
  if (!isRecord(node)) throw invalid(path, "must be a JSON Schema object");
  if (depth > MAX_DEPTH) throw invalid("schema", `may nest at most ${MAX_DEPTH} deep`);
  for (const [keyword, value] of Object.entries(node)) {
    const place = `${path}.${keyword}`;
    if (!isValidKeyword(root, keyword, value)) throw invalid(place, `cannot be ${clip(JSON.stringify(value), 80)}`);
    if (NAMING.includes(keyword) || (NESTING.includes(keyword) && Array.isArray(value))) {
      for (const [name, child] of Object.entries(value as object))
        checkNode(root, child, `${place}.${name}`, depth + 1);
    } else if (NESTING.includes(keyword)) checkNode(root, value, place, depth + 1);
  }
  if (depth === 0 && isExampleOfData(node))
    throw invalid("schema", "has no type or properties, so it would check nothing");
}

/** As in JSON Schema itself, a keyword that is not known is an annotation. */
function isValidKeyword(root: Schema, keyword: string, value: unknown): boolean {
  if (keyword === "type") return [value].flat().every((name) => TYPES.includes(name));
  if (keyword === "required" || keyword === "enum") return Array.isArray(value);
  if (keyword === "pattern") return typeof value === "string" && patternOf(value) !== undefined;
  if (keyword === "$ref") return typeof value === "string" && isRecord(referredTo(root, value));
  if (LIMITS.includes(keyword)) return typeof value === "number";
  return !NAMING.includes(keyword) || isRecord(value);
}

/** Such as `{"name": "string"}`, which is a valid schema that anything fits. */
function isExampleOfData(schema: Schema): boolean {
  const keywords = Object.keys(schema).filter((name) => !["$schema", "title", "description"].includes(name));
  const constraints = ["type", "enum", "const", "$ref", "required", ...NESTING, ...NAMING, ...LIMITS];
  return keywords.length > 0 && !keywords.some((name) => constraints.includes(name));
}
