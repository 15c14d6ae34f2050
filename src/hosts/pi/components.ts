// Components that cannot crash Pi's TUI, whatever they are given to draw.
import {
  type Component,
  type DefaultTextStyle,
  getMarkdownTheme,
  Markdown,
  Text,
  truncateToWidth,
  visibleWidth,
} from "./sdk.ts";

/** Pi draws every card on every frame, and crashes on a line that is too wide. */
export function drawnOnce(draw: (width: number) => string[], inner?: Component): Component {
  let drawn: { width: number; lines: string[] } | undefined;
  return {
    render(width) {
      const fit = (line: string): string => (visibleWidth(line) > width ? truncateToWidth(line, width, "…") : line);
      if (drawn?.width !== width) drawn = { width, lines: draw(width).map(fit) };
      return drawn.lines;
    },
    invalidate() {
      drawn = undefined;
      inner?.invalidate();
    },
  };
}

/** The borders of so many quotations leave no room for their text. */
const DEEP_QUOTATION = /^ {0,3}(> ?){16}/m;

/** Pi's Markdown throws on very deep nesting, and a component that throws takes the TUI with it. */
export function markdownOrText(
  text: string,
  padding: number,
  style?: DefaultTextStyle,
  options?: ConstructorParameters<typeof Markdown>[5],
): Component {
  if (DEEP_QUOTATION.test(text)) return new Text(text, padding, 0);
  const markdown = new Markdown(text, padding, 0, getMarkdownTheme(), style, options);
  return drawnOnce((width) => {
    try {
      return [...markdown.render(width)];
    } catch {
      return [...new Text(text, padding, 0).render(width)];
    }
  }, markdown);
}
