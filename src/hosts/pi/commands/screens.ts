// The screens that commands share, built from pi-tui's components.

import { unlessAborted } from "../../../core/abort.ts";
import type { Ui } from "../../../core/ui.ts";
import {
  BorderedLoader,
  type Component,
  Container,
  DynamicBorder,
  type ExtensionCommandContext,
  Input,
  Text,
  type Theme,
  type TUI,
} from "../sdk.ts";
import { plainUiOf } from "../ui.ts";

interface Interactive {
  handleInput(data: string): void;
}

/** Puts `children` between two borders, and sends keys to `focus`. */
export function framed(tui: TUI, theme: Theme, children: Component[], focus: Interactive): Component {
  const frame = new Container();
  const border = (): DynamicBorder => new DynamicBorder((text) => theme.fg("border", text));
  for (const child of [border(), ...children, border()]) frame.addChild(child);
  return {
    render: (width) => frame.render(width),
    invalidate: () => frame.invalidate(),
    handleInput(data) {
      focus.handleInput(data);
      tui.requestRender();
    },
  };
}

/** Like Pi's input dialog, but it shows dots in place of what is typed. */
function askForSecret(ctx: ExtensionCommandContext, title: string): Promise<string | undefined> {
  return ctx.ui.custom<string | undefined>((tui, theme, _keys, done) => {
    const input = new Input();
    input.onSubmit = done;
    input.onEscape = () => done(undefined);
    const dots: Component = {
      render: (width) => [`> ${"•".repeat(input.getValue().length)}`.slice(0, width)],
      invalidate() {},
    };
    const heading = new Text(theme.fg("accent", title), 1, 1);
    const hint = new Text(theme.fg("dim", "enter submit  escape cancel"), 1, 1);
    return framed(tui, theme, [heading, dots, hint], input);
  });
}

/** Shows a spinner while `work` runs. Esc aborts its signal and rejects at once. */
async function withSpinner<T>(
  ctx: ExtensionCommandContext,
  message: string,
  work: (signal?: AbortSignal) => Promise<T>,
): Promise<T> {
  const { settled } = await ctx.ui.custom<{ settled: Promise<T> }>((tui, theme, _keys, done) => {
    const loader = new BorderedLoader(tui, theme, message);
    const settled = unlessAborted(work(loader.signal), loader.signal);
    const close = (): void => done({ settled });
    settled.then(close, close);
    return loader;
  });
  return settled;
}

async function lendTerminal(ctx: ExtensionCommandContext, work: () => Promise<void>): Promise<void> {
  if (!ctx.isIdle()) throw new Error("A turn is under way. Press Esc, then try again.");
  await ctx.ui.custom<void>(async (tui, _theme, _keys, done) => {
    tui.stop();
    await work();
    tui.start();
    tui.requestRender(true);
    done();
    return { render: () => [], invalidate() {} };
  });
}

/** Pi's plain dialogs, and in the TUI the screens above. */
export function uiOf(ctx: ExtensionCommandContext, say: Ui["say"]): Ui {
  const plain = plainUiOf(ctx, say);
  if (ctx.mode !== "tui") return plain;
  return {
    ...plain,
    input: (title, options) => (options?.isSecret ? askForSecret(ctx, title) : ctx.ui.input(title)),
    wait: (message, work) => withSpinner(ctx, message, work),
    lendTerminal: (work) => lendTerminal(ctx, work),
  };
}
