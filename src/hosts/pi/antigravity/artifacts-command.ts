import { readFileSync } from "node:fs";
import { extname } from "node:path";
import { execa } from "execa";
import type { Artifact } from "../../../backends/antigravity/disk.ts";
import { MEBIBYTE } from "../../../core/numbers.ts";
import { oneLine, printable, unquoted } from "../../../core/text.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import type { Chats } from "../chat/chats.ts";
import { markdownOrText } from "../components.ts";
import type { Host } from "../host.ts";
import { type Component, type ExtensionCommandContext, formatSize, Image } from "../sdk.ts";
import { showDashboard } from "./dashboard.ts";

const NO_ARTIFACTS = "agy has made no artifacts in this conversation.";
const IMAGE_TYPES: Record<string, string> = {
  png: "image/png",
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
};
const MAX_PREVIEW_BYTES = { text: 512 * 1024, image: 20 * MEBIBYTE };
const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer.exe" };

const typeOf = ({ name }: Artifact): string => oneLine(extname(name).slice(1).toLowerCase()) || "file";
const factsOf = (artifact: Artifact): string =>
  `${typeOf(artifact)} · ${formatSize(artifact.bytes)} · ${artifact.origin}`;

export async function runArtifactsCommand(
  { runtime }: Host,
  chats: Chats,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string | undefined> {
  const agy = chats.agyOverview;
  const name = unquoted(/^open\s+(.+)/i.exec(args)?.[1] ?? "");
  if (name) {
    // Looked up in the listing and never joined to a path, so no name can lead outside the folder.
    const artifact = agy.artifacts().find((artifact) => artifact.name.normalize() === name.normalize());
    if (!artifact) throw new Error(`This conversation has no artifact named ${name}. /agy-artifacts lists them.`);
    return open(runtime, artifact);
  }
  if (args) throw new Error("Use /agy-artifacts, or /agy-artifacts open <name>.");

  agy.markArtifactsSeen();
  const notice = (): string | undefined => (agy.folder ? undefined : agy.notice);
  if (ctx.mode !== "tui") {
    return (
      agy
        .artifacts()
        .map((artifact) => `${oneLine(artifact.name)}  ${factsOf(artifact)}`)
        .join("\n") ||
      notice() ||
      NO_ARTIFACTS
    );
  }
  await showDashboard<Artifact>(ctx, {
    title: "agy artifacts",
    empty: NO_ARTIFACTS,
    startAt: "top",
    scan: () => ({ rows: agy.artifacts(), notice: notice() }),
    idOf: ({ path }) => path,
    label: (artifact) => [oneLine(artifact.name), factsOf(artifact)],
    open: (artifact) => preview(artifact, ctx),
    actions: [{ key: "o", name: "open", run: (artifact) => open(runtime, artifact) }],
  });
  agy.markArtifactsSeen();
  return undefined;
}

function preview(artifact: Artifact, { ui }: ExtensionCommandContext): string | Component {
  const mimeType = IMAGE_TYPES[typeOf(artifact)];
  if (artifact.bytes > MAX_PREVIEW_BYTES[mimeType ? "image" : "text"]) {
    return "Too large to preview. Press o to open it.";
  }
  const bytes = readFileSync(artifact.path);
  if (!mimeType) {
    if (bytes.includes(0)) return "Not text or an image. Press o to open it.";
    const text = new TextDecoder().decode(bytes);
    return typeOf(artifact) === "md" ? markdownOrText(printable(text), 0) : text;
  }
  const theme = { fallbackColor: (text: string): string => ui.theme.fg("muted", text) };
  return new Image(bytes.toString("base64"), mimeType, theme, { maxHeightCells: 20 });
}

function open(runtime: Runtime, { name, path }: Artifact): string {
  const opener = OPENERS[process.platform] ?? "xdg-open";
  const file = runtime.children.find(opener);
  if (!file) throw new Error(`${opener} was not found, so open it yourself: ${path}`);
  // Not one of our children: the viewer is the user's, and outlives Pi.
  execa(file, [path], { stdio: "ignore", detached: true, cleanup: false, reject: false }).nodeChildProcess.unref();
  return `Opened ${oneLine(name)}.`;
}
