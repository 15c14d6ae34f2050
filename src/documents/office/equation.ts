// Office's equations, as LaTeX. Their bare text would make ½ into 12.
import { child, type Element, elementsIn, findAll, setting, textIn } from "./xml.ts";

export const equation = (math: Element): string => `$${latexOf(math).trim()}$`;

function latexOf(element: Element | undefined): string {
  if (!element) return "";
  const part = (name: string): string => latexOf(child(element, name));
  const group = (sign: string, name: string): string => part(name).replace(/.+/s, (text) => `${sign}{${text}}`);
  const scripts = (): string => group("_", "sub") + group("^", "sup");
  const each = (parent: Element): string[] => findAll(parent, "e").map(latexOf);
  const option = (name: string): string | undefined => setting(element, `${element.name}Pr`, name);
  switch (element.name) {
    case "t":
      return textIn(element);
    case "del":
      return "";
    case "f":
      return option("type") === "noBar"
        ? `{${part("num")} \\atop ${part("den")}}`
        : `\\frac{${part("num")}}{${part("den")}}`;
    case "sSub":
    case "sSup":
    case "sSubSup":
      return part("e") + scripts();
    case "sPre":
      return `{}${scripts()}${part("e")}`;
    case "rad":
      return `\\sqrt${part("deg").replace(/.+/s, "[$&]")}{${part("e")}}`;
    case "nary":
      return `${option("chr") ?? "∫"}${scripts()} ${part("e")}`;
    case "d":
      return (option("begChr") ?? "(") + each(element).join(option("sepChr") ?? "|") + (option("endChr") ?? ")");
    case "func":
      return `${part("fName")} ${part("e")}`;
    case "limLow":
      return part("e") + group("_", "lim");
    case "limUpp":
      return part("e") + group("^", "lim");
    case "acc":
      return part("e") + (option("chr") ?? "\u0302");
    case "bar":
      return group(option("pos") === "top" ? "\\overline" : "\\underline", "e");
    case "eqArr":
      return each(element).join(" \\\\ ");
    case "m": {
      const rows = findAll(element, "mr").map((row) => each(row).join(" & "));
      return `\\begin{matrix}${rows.join(" \\\\ ")}\\end{matrix}`;
    }
    default:
      return elementsIn(element).map(latexOf).join("");
  }
}
