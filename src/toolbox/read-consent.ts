import { messageOf } from "../core/failure.ts";
import { clip, oneLine } from "../core/text.ts";
import { projectOf } from "../runtime/project.ts";
import { grantProjectRead, hasProjectRead, saveGrant } from "../workspace/policy/grants.ts";
import type { Caller, ToolHost } from "./host.ts";

const TITLE = "Send local files to Gemini?";
const UNDO = { command: "permissions tools filesystemRead off" };
/** Enter takes the first, so that is the narrowest. */
const CHOICES = { once: "Yes, this once", project: "Yes, in this project", always: "Yes, in every project", no: "No" };

type ReadChoice = keyof typeof CHOICES;

/**
 * Whether a tool may send these files to Gemini. While `filesystemRead` is off, the user is asked, and a yes may last.
 * While it is `ask`, a yes holds for this call alone.
 */
export async function mayReadFiles(
  host: ToolHost,
  caller: Caller,
  toolName: string,
  paths: string[],
): Promise<boolean> {
  const { runtime } = host;
  const grant = runtime.settings.current.toolsPolicy.filesystemRead;
  if (grant === true || caller.mayReadFiles) return true;
  const request = `${toolName} would send Google: ${clip(oneLine(paths.join(", ")), 500)}`;
  if (grant === "ask") return (await caller.confirm?.(TITLE, request)) ?? false;

  // A root that joins later was not part of an earlier yes.
  const projects = [
    ...new Set([caller.cwd, ...(caller.otherRoots ?? [])].map((root) => projectOf(root, runtime.home))),
  ];
  if (projects.every((project) => hasProjectRead(runtime, project))) return true;
  const lines = [
    request,
    `This project is ${oneLine(projects.join(" and "))}.`,
    `To take a yes back: ${runtime.commandFor(UNDO)}`,
  ];
  const consent = await askHowLong(caller, lines.join("\n"));
  if (consent === "project") for (const project of projects) grantProjectRead(runtime, project);
  if (consent === "always") {
    await saveGrant(runtime, "toolsPolicy", "filesystemRead", true).catch((error) => host.warn(messageOf(error)));
  }
  return consent !== "no";
}

/** No setting answers this one, and every path is shown whole. */
export const outsideQuestion = (toolName: string, paths: string[]): [title: string, message: string] => [
  "Send files from outside this project to Gemini?",
  [`${toolName} would send Google, this once:`, ...paths.map(oneLine)].join("\n"),
];

/** A yes that does not say for how long covers this project. */
async function askHowLong({ choose, confirm }: Caller, question: string): Promise<ReadChoice> {
  if (!choose) return (await confirm?.(TITLE, `${question}\nA yes means "${CHOICES.project}".`)) ? "project" : "no";
  const chosen = await choose(`${TITLE}\n${question}`, Object.values(CHOICES), CHOICES.project);
  return (Object.keys(CHOICES) as ReadChoice[]).find((consent) => CHOICES[consent] === chosen) ?? "no";
}
