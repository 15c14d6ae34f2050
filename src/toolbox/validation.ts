import { Value } from "typebox/value";
import { asksForSomething } from "../core/arguments.ts";
import { isRecord, jsonIn } from "../core/json.ts";
import { type Note, notesOf } from "../core/warning.ts";
import type { Tool } from "./define.ts";

/** The parts of a JSON Schema that describe where arguments go. */
interface Shape {
  type?: string;
  enum?: readonly string[];
  properties?: Record<string, Shape>;
  required?: readonly string[];
  items?: Shape;
}

interface InvalidArguments {
  faults: string;
  example: object;
}

/** The arguments as the tool should get them, or what is wrong with them. */
type Validated = { args: object } | InvalidArguments;

/** Corrects what models commonly get wrong, such as `"3"` for a number or one value for a list, then checks the rest. */
export function validateArguments(tool: Tool, given: unknown): Validated {
  const meant = correctArguments(tool, given);
  const args = Value.Convert(tool.parameters, meant);
  if (Value.Check(tool.parameters, args)) return { args };
  const faults = Value.Errors(tool.parameters, args).flatMap((error) => describeFault(error, args));
  return { faults: faults.join("; "), example: (isRecord(meant) && tool.exampleFor?.(meant)) || tool.example };
}

/** The arguments under their right names, without those that stand for nothing. They may still be invalid. */
export const correctArguments = ({ parameters, aliases }: Tool, given: unknown): unknown =>
  isRecord(given) ? correctedFields(parameters, withoutBlanks(parameters, given), aliases) : given;

/** Names the arguments that the tool has no parameter for, such as `colour` or `batch[].note`. */
export function unknownArgumentNotes({ name, parameters }: Tool, given: unknown): Note[] {
  const unknown = [...new Set(unknownNames(parameters, given))];
  const noun = unknown.length > 1 ? "parameters" : "parameter";
  return notesOf(
    "argument",
    unknown.length > 0 && `${name} did not use ${unknown.join(", ")}: it has no such ${noun}.`,
  );
}

function unknownNames({ properties, items }: Shape, value: unknown): string[] {
  if (items && Array.isArray(value))
    return value.flatMap((item) => unknownNames(items, item)).map((name) => `[].${name}`);
  if (!properties || !isRecord(value)) return [];
  return Object.entries(value).flatMap(([name, field]) => {
    if (!Object.hasOwn(properties, name)) return asksForSomething(field) ? name : [];
    return unknownNames(properties[name] ?? {}, field).map((inner) => name + inner);
  });
}

/** Models fill a parameter that they do not want with `""`. */
const withoutBlanks = ({ required }: Shape, args: object): object =>
  Object.fromEntries(Object.entries(args).filter(([name, value]) => value !== "" || required?.includes(name)));

/** The one of `names` that differs from `written` only in case or separators, as `max_results` does. */
function spelledAs(names: readonly string[], written: string): string | undefined {
  const folded = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");
  const wanted = folded(written);
  return names.find((name) => folded(name) === wanted);
}

/** `null` always stands for something left out. Conversion would turn it into `"null"` or 0. */
const isGiven = (value: unknown): boolean => value !== null && value !== undefined;

function corrected(shape: Shape, value: unknown): unknown {
  if (typeof value === "string") {
    if (shape.enum) return spelledAs(shape.enum, value) ?? value;
    const isJsonText = (shape.type === "array" || shape.type === "object") && /^\s*[[{]/.test(value);
    const parsed = isJsonText && jsonIn(value);
    if (parsed) return corrected(shape, parsed);
  }
  const { items } = shape;
  if (items)
    return [value]
      .flat()
      .filter(isGiven)
      .map((item) => corrected(items, item));
  return shape.properties && isRecord(value) ? correctedFields(shape, value) : value;
}

function correctedFields({ properties = {} }: Shape, given: object, aliases: Record<string, string> = {}): object {
  const fields = new Map(Object.entries(given).filter(([, value]) => isGiven(value)));
  const knownNames = Object.keys({ ...properties, ...aliases });
  for (const [written, value] of [...fields]) {
    const known = spelledAs(knownNames, written);
    const name = known && (aliases[known] ?? known);
    // Where both spellings are given, the wrong one stays, and is reported as unknown.
    if (!name || (name !== written && fields.has(name))) continue;
    fields.delete(written);
    const field = corrected(properties[name] ?? {}, value);
    // A blank path would name the whole project.
    fields.set(name, name === "paths" && Array.isArray(field) ? field.filter((path) => String(path).trim()) : field);
  }
  return Object.fromEntries(fields);
}

function describeFault(error: ReturnType<typeof Value.Errors>[number], args: unknown): string[] {
  const steps = error.instancePath.split("/").slice(1);
  const place = steps.join(".") || "root";
  switch (error.keyword) {
    case "required":
      return error.params.requiredProperties.map((name) => `${[...steps, name].join(".")}: missing`);
    case "enum":
      return [`${place}: expected one of ${JSON.stringify(error.params.allowedValues)}`];
    case "type":
      return [
        `${place}: expected ${error.params.type}, got ${typeNameOf(Value.Pointer.Get(args, error.instancePath))}`,
      ];
    default:
      return [`${place}: ${error.message}`];
  }
}

const typeNameOf = (value: unknown): string =>
  value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
