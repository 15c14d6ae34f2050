import { join } from "node:path";
import type { Runtime } from "../../runtime/runtime.ts";

/** It has a file of its own so that a host can see at start-up whether there are jobs, and load nothing more if not. */
export const jobsFolder = ({ root }: Runtime): string => join(root, "deep-research");
