// The part of Pi's UI that needs none of Pi's packages, and so serves GSD-2 too.
import type { CommandFor } from "../../core/fix.ts";
import type { Questions, Ui } from "../../core/ui.ts";
import type { ExtensionContext } from "./sdk.ts";

export const slashCommandFor: CommandFor = (fix) =>
  `/gemini-config ${"command" in fix ? fix.command : `set ${fix.setting} ${fix.value}`}`;

const [NO, YES] = ["No", "Yes"];

/** `signal` closes a dialog that is open. */
export function questionsOf(ctx: ExtensionContext | undefined, signal?: AbortSignal): Questions {
  if (!ctx?.hasUI) return {};
  const { ui } = ctx;
  // An RPC client may be a program that answers by itself, and may know only the yes-or-no dialog.
  const isRpc = ctx.mode === "rpc";
  const isTui = ctx.mode === "tui";
  // A dialog starts on its first option, and may open under an Enter that was meant for the editor.
  const select = (title: string, options: string[]): Promise<string | undefined> =>
    isTui && options.includes(NO)
      ? ui.select(title, [NO, ...options.filter((option) => option !== NO)], { signal, blockedKind: "permission" })
      : ui.select(title, options, { signal });
  return {
    async confirm(title, message, options) {
      if (isTui && !options?.isHarmless) return (await select(`${title}\n${message}`, [NO, YES])) === YES;
      return (await ui.confirm(title, message, { signal })) || (isRpc ? undefined : false);
    },
    async choose(title, options, bareYes) {
      const chosen = await select(title, options);
      if (chosen !== undefined || !isRpc || !bareYes) return chosen;
      return (await ui.confirm(title, `A yes means "${bareYes}".`, { signal })) ? bareYes : undefined;
    },
    input: (title) => ui.input(title, undefined, { signal }),
  };
}

export const plainUiOf = (ctx: ExtensionContext, say: Ui["say"]): Ui => ({
  ...questionsOf(ctx),
  say,
  wait: (_message, work) => work(),
});
