// Google's real replies, as others have published them. They are kept outside the project, in ../shared.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Reply } from "./gemini-api.ts";
import { PACKAGE } from "./sandbox.ts";

const FOLDER = join(PACKAGE, "../shared/samples/google");

export const RECORDINGS = existsSync(FOLDER) ? readdirSync(FOLDER).map((file) => file.replace(/\.json$/, "")) : [];
export const NO_RECORDINGS = RECORDINGS.length === 0 && "../shared/samples/google is absent";

export function recording(name: string): { body: any; signIn: "api-key" | "vertex"; reply: Reply } {
  const { status, body, chunks, endpoint } = JSON.parse(readFileSync(join(FOLDER, `${name}.json`), "utf8"));
  const reply = status === 200 ? { events: chunks ?? [body] } : { status, json: body };
  return { body, signIn: endpoint === "vertex" ? "vertex" : "api-key", reply };
}
