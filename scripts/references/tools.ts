import { TOOLS } from "../../src/features/tools.ts";
import type { Tool } from "../../src/toolbox/define.ts";
import { bypassCache, requestOptions } from "../../src/toolbox/schema.ts";
import { anyOf, code, table } from "./markdown.ts";

/** The part of JSON Schema that the tools' parameters use. */
interface Schema {
  type?: string;
  description?: string;
  enum?: string[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

const SHARED: Record<string, Schema> = { ...requestOptions, bypassCache };

const nameIn = ({ required = [] }: Schema, name: string): string =>
  required.includes(name) ? `**${code(name)}**` : code(name);

function typeOf(schema: Schema): string {
  if (schema.enum) return anyOf(schema.enum);
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  const fields = Object.keys(schema.properties ?? {}).map((name) => nameIn(schema, name));
  return fields.length > 0 ? `{${fields.join(", ")}}` : (schema.type ?? "");
}

const tableOf = (parent: Schema, parameters: [string, Schema][]): string =>
  table(
    ["Parameter", "Type", "Meaning"],
    parameters.map(([name, schema]) => [nameIn(parent, name), typeOf(schema), schema.description ?? ""]),
  );

function sectionOf({ name, description, parameters }: Tool): string[] {
  const all = Object.entries<Schema>(parameters.properties);
  const own = all.filter(([name]) => !(name in SHARED));
  const shared = all.filter(([name]) => name in SHARED).map(([name]) => code(name));
  return [
    `## ${name}`,
    // An asterisk in a description is part of a name.
    description.replaceAll("*", "\\*"),
    own.length > 0 ? tableOf(parameters, own) : "",
    shared.length > 0 ? `It also takes ${new Intl.ListFormat("en-GB").format(shared)}.` : "",
  ].filter(Boolean);
}

export const toolReference = (): string =>
  ["## Shared parameters", tableOf({}, Object.entries(SHARED)), ...TOOLS.flatMap(sectionOf)].join("\n\n");
