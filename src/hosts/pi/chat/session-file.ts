import { messageOf } from "../../../core/failure.ts";
import type { Host } from "../host.ts";

/**
 * Every write that a reply makes to Pi's session goes through here. One that threw would break off the handling of an
 * event, and the reply would never end. Returns whether it was written.
 */
export function writeToSession(host: Host, write: () => void): boolean {
  if (!host.context()) return false;
  try {
    write();
    return true;
  } catch (error) {
    host.say(`Part of this reply is missing from Pi's session file: ${messageOf(error)}`, "warning");
    return false;
  }
}
