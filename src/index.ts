import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { createHost } from "./pi/host.ts";

export default function piGemini(pi: ExtensionAPI): void {
  createHost(pi);
}
