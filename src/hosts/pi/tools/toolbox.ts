// Connects the toolbox to Pi.
import { Toolbox } from "../../../toolbox/toolbox.ts";
import type { Host } from "../host.ts";

export const createToolbox = (host: Host): Toolbox =>
  new Toolbox({ runtime: host.runtime, router: host.router, warn: (text) => host.say(text, "warning") });
