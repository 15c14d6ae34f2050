import type { Questions, Ui } from "../../core/ui.ts";
import type { Admin } from "./admin.ts";

/** For a command that cannot go on without asking. */
export interface InteractiveAdmin extends Admin {
  ui: Ui & Required<Questions>;
}

export const isInteractive = (admin: Admin): admin is InteractiveAdmin =>
  Boolean(admin.ui.confirm && admin.ui.choose && admin.ui.input);

/** Asks the user to pick one of `choices`, by its label. */
export async function pick<T>(
  ui: Required<Questions>,
  title: string,
  choices: [label: string, value: T][],
): Promise<T | undefined> {
  const labels = choices.map(([label]) => label);
  const chosen = await ui.choose(title, labels);
  return choices.find(([label]) => label === chosen)?.[1];
}
