// Pi saves an image that the user pastes in the temp folder, and puts its path in the editor.
import { lstatSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const NAME = /pi-clipboard-[\da-f-]{36}\.(?:png|jpg|gif|webp)/g;

/** The paths in `text` that name such an image. */
export function pastedImagesIn(text: string): string[] {
  const paths = [...new Set(text.match(NAME))].map((name) => join(tmpdir(), name));
  return paths.filter((path) => text.includes(path) && lstatSync(path, { throwIfNoEntry: false })?.isFile());
}
