import { Children } from "./children.ts";
import type { System } from "./system.ts";
import { createTrace, type Trace } from "./trace.ts";

/** The system plus the means to run programs on it, which only real work needs loaded. */
export interface Machine extends System {
  children: Children;
  trace: Trace;
}

export const createMachine = (system: System): Machine => ({
  ...system,
  children: new Children(system),
  trace: createTrace(system),
});
