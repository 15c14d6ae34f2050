import { messageOf } from "../../../core/failure.ts";
import type { SettingName } from "../../../core/settings.ts";
import type { Admin } from "../../../features/admin/admin.ts";
import { assign } from "../../../features/admin/assign.ts";
import { SETTINGS } from "../../../settings/schema.ts";
import type { Host } from "../host.ts";
import { type ExtensionCommandContext, getSettingsListTheme, SettingsList, Text } from "../sdk.ts";
import { framed } from "./screens.ts";
import { isHeading, rowsOf, valueWithUnit } from "./settings-rows.ts";

const ARROW_DOWN = "\x1b[B";

interface ScreenContext {
  host: Host;
  admin: Admin;
  ctx: ExtensionCommandContext;
}

/** `act` runs a `/gemini-config` subcommand. */
export async function showSettingsScreen(
  screen: ScreenContext,
  act: (args: string) => Promise<string | undefined>,
): Promise<string | undefined> {
  const { host, admin } = screen;
  for (let chosen = await pickRow(screen); chosen !== undefined; chosen = await pickRow(screen, chosen)) {
    if (rowsOf(host, admin).some(({ id, isAction }) => isAction && id === chosen)) return act(chosen);
    const name = chosen as SettingName;
    const { key, type } = SETTINGS[name];
    const title = `${key} (now ${valueWithUnit(name, host.runtime.settings.current)})\nMust be ${type.expected}. Type "default" to reset it.`;
    const typed = await admin.ui.input?.(title, { isSecret: name === "apiKey" });
    if (!typed?.trim()) continue;
    await assign(admin, name, typed.trim() === "default" ? undefined : typed.trim()).catch((error) =>
      host.say(messageOf(error), "error"),
    );
  }
  return undefined;
}

/** Saves choices as they are made. Resolves to a row that needs the screen for itself, or to nothing on Esc. */
function pickRow(screen: ScreenContext, selected = "status"): Promise<string | undefined> {
  const { host, admin, ctx } = screen;
  return ctx.ui.custom<string | undefined>((tui, theme, keys, done) => {
    const rows = rowsOf(host, admin);
    let saving: Promise<unknown> = Promise.resolve();
    const onChange = (id: string, value: string): void => {
      const save = rows.find((row) => row.id === id)?.save;
      saving = saving.then(async () => {
        if (!save) return done(id);
        await save(value).catch((error) => host.say(messageOf(error), "error"));
        // A variable may override what was saved, and a broken file is not saved to.
        list.updateValue(id, rowsOf(host, admin).find((row) => row.id === id)?.currentValue ?? value);
        tui.requestRender();
      });
    };
    const plain = getSettingsListTheme();
    let wasDrawnOnHeading = false;
    const label = (text: string, isSelected: boolean): string => {
      if (!isHeading(text)) return plain.label(text, isSelected);
      wasDrawnOnHeading ||= isSelected;
      return theme.bold(plain.label(text, isSelected));
    };
    const list = new SettingsList(rows, 12, { ...plain, label }, onChange, () => saving.then(() => done(undefined)), {
      enableSearch: true,
    });
    list.selectItem(selected);
    const handleInput = (data: string): void => {
      list.handleInput(data);
      // Pi's list tells where its cursor is only by drawing it.
      wasDrawnOnHeading = false;
      list.render(tui.terminal.columns);
      if (wasDrawnOnHeading) list.handleInput(keys.matches(data, "tui.select.up") ? data : ARROW_DOWN);
    };
    return framed(tui, theme, [new Text(theme.bold("Gemini settings"), 0, 0), list], { handleInput });
  });
}
