import { messageOf } from "../../../core/failure.ts";
import { printable } from "../../../core/text.ts";
import {
  type Component,
  Container,
  type ExtensionContext,
  getSelectListTheme,
  matchesKey,
  ScrollView,
  SelectList,
  Text,
  type Theme,
  type TUI,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
} from "../sdk.ts";

/** A list whose rows open into a scrollable text or a picture. */
export interface Board<Row> {
  title: string;
  empty: string;
  /** Which end of a text shows first. A log also follows its end as it grows. */
  startAt: "top" | "end";
  scan(): { rows: Row[]; notice?: string };
  /** Tells a row from the others, so that it stays selected when the list changes. */
  idOf(row: Row): string;
  /** A row's name, and the facts beside it. */
  label(row: Row): [string, string];
  open(row: Row): string | Component;
  /** Extra keys. What `run` returns is shown under the list. */
  actions: { key: string; name: string; run(row: Row): Promise<string> | string }[];
}

const REFRESH_MS = 1000;
/** Lines taken by the frame, the hints and Pi's footer. */
const CHROME_LINES = 12;
const COLUMNS: ConstructorParameters<typeof SelectList>[3] = {
  minPrimaryColumnWidth: 16,
  maxPrimaryColumnWidth: 44,
  truncatePrimary: ({ text, maxWidth }) => truncateToWidth(text, maxWidth, "…"),
};
/** The most that a row takes before its facts. Where those may be cut, the selected row's are repeated under the list. */
const COLUMNS_BEFORE_FACTS = 48;

export function showDashboard<Row>(ctx: ExtensionContext, board: Board<Row>): Promise<void> {
  return ctx.ui.custom<void>((tui, theme, _keys, done) => new Dashboard(board, tui, theme, done));
}

class Dashboard<Row> implements Component {
  readonly #board: Board<Row>;
  readonly #tui: TUI;
  readonly #theme: Theme;
  readonly #close: () => void;
  readonly #timer: NodeJS.Timeout;
  readonly #content = new Container();
  #rows: Row[] = [];
  #list?: SelectList;
  /** Shows `#content` while a row is open. */
  #view?: ScrollView;
  #notice?: string;
  #actionResult = "";

  constructor(board: Board<Row>, tui: TUI, theme: Theme, close: () => void) {
    this.#board = board;
    this.#tui = tui;
    this.#theme = theme;
    this.#close = close;
    this.#timer = setInterval(() => this.#refresh(), REFRESH_MS).unref();
    this.#refresh();
  }

  get #height(): number {
    return Math.max(4, this.#tui.terminal.rows - CHROME_LINES);
  }

  get #selected(): Row | undefined {
    const id = this.#list?.getSelectedItem()?.value;
    return this.#rows.find((row) => this.#board.idOf(row) === id);
  }

  render(width: number): string[] {
    const theme = this.#theme;
    const row = this.#selected;
    const [name, facts] = row ? this.#board.label(row) : [];
    const wrap = (color: "warning" | "dim" | "muted", text?: string): string[] =>
      text ? wrapTextWithAnsi(theme.fg(color, printable(text)), width) : [];
    const actions = this.#board.actions.map(({ key, name }) => `${key} ${name}`);
    const keys = this.#view
      ? ["↑↓ scroll", ...actions, "esc back"]
      : ["↑↓ select", "enter view", ...actions, "r rescan", "esc close"];
    const mayBeCut = COLUMNS_BEFORE_FACTS + visibleWidth(facts ?? "") > width;
    const list = (): string[] =>
      this.#list && row
        ? [...this.#list.render(width), ...(mayBeCut ? ["", ...wrap("muted", facts)] : [])]
        : wrap("muted", this.#board.empty);
    const rule = theme.fg("border", "─".repeat(width));
    return [
      rule,
      truncateToWidth(theme.bold(theme.fg("accent", (this.#view && name) || this.#board.title)), width),
      ...(this.#view ? this.#visibleLines(this.#view, width) : list()),
      "",
      ...wrap("warning", this.#actionResult || this.#notice),
      // A key and its name stay on one line.
      ...wrap("dim", keys.map((key) => key.replaceAll(" ", "\u00a0")).join("  ")),
      rule,
    ];
  }

  handleInput(data: string): void {
    const row = this.#selected;
    const action = this.#board.actions.find(({ key }) => matchesKey(data, key as "x"));
    this.#actionResult = "";
    if (action && row) void this.#act(() => action.run(row));
    else if (matchesKey(data, "r")) this.#refresh();
    else if (matchesKey(data, "ctrl+c")) this.#close();
    else if (this.#view) this.#handleViewInput(this.#view, data);
    else this.#list?.handleInput(data);
    this.#tui.requestRender();
  }

  invalidate(): void {
    this.#content.invalidate();
  }

  dispose(): void {
    clearInterval(this.#timer);
  }

  #handleViewInput(view: ScrollView, data: string): void {
    if (matchesKey(data, "escape")) this.#view = undefined;
    else if (matchesKey(data, "up")) view.scrollBy(-1);
    else if (matchesKey(data, "down")) view.scrollBy(1);
    else if (matchesKey(data, "pageUp")) view.scrollBy(-this.#height);
    else if (matchesKey(data, "pageDown")) view.scrollBy(this.#height);
    else if (matchesKey(data, "home")) view.scrollToStart();
    else if (matchesKey(data, "end")) view.scrollToEnd();
  }

  /** Pi lays out a ScrollView only in its fullscreen layout, so here it is given its height and then cropped. */
  #visibleLines(view: ScrollView, width: number): string[] {
    const lines = view.render(width);
    view.updateLayout(lines.length, this.#height, () => this.#tui.requestRender());
    return lines.slice(view.scrollTop, view.scrollTop + this.#height);
  }

  #load(row: Row): void {
    const content = this.#board.open(row);
    this.#content.clear();
    this.#content.addChild(typeof content === "string" ? new Text(printable(content).trimEnd(), 0, 0) : content);
  }

  #open(): void {
    const row = this.#selected;
    if (!row) return;
    this.#load(row);
    this.#view = new ScrollView(this.#content, { follow: this.#board.startAt === "end" ? "end" : "none" });
  }

  /** The files belong to agy, and may go or change at any moment. */
  async #act(action: () => unknown): Promise<void> {
    try {
      const said = await action();
      if (typeof said === "string") this.#actionResult = said;
    } catch (error) {
      this.#actionResult = messageOf(error);
    }
    this.#tui.requestRender();
  }

  #refresh(): void {
    void this.#act(() => {
      ({ rows: this.#rows, notice: this.#notice } = this.#board.scan());
      this.#list = this.#newList();
      const row = this.#selected;
      if (row && this.#view?.isFollowingEnd) this.#load(row);
    });
  }

  /** A SelectList's items are fixed, so each scan makes another. */
  #newList(): SelectList {
    const selectedId = this.#list?.getSelectedItem()?.value;
    const items = this.#rows.map((row) => {
      const [label, description] = this.#board.label(row);
      return { value: this.#board.idOf(row), label, description };
    });
    const list = new SelectList(items, Math.max(2, this.#height - 3), getSelectListTheme(), COLUMNS);
    list.setSelectedIndex(items.findIndex(({ value }) => value === selectedId));
    list.onSelect = () => void this.#act(() => this.#open());
    list.onCancel = this.#close;
    return list;
  }
}
