const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };
const MAX_SPELLED = 3999;

function roman(count: number): string {
  const [digits, worth] = Object.entries(ROMAN).find(([, worth]) => worth <= count) ?? [];
  return worth ? digits + roman(count - worth) : "";
}

/** After z come aa and bb. */
const letters = (count: number): string => String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));

/** An item's number in a list that counts as `a`, `A`, `i` or `I` does. Any other list counts in digits. */
export function numeral(count: number, first: string | undefined): string {
  if (!first || !/^[ai]$/i.test(first) || !(count >= 1 && count <= MAX_SPELLED)) return String(count);
  const spelled = /a/i.test(first) ? letters(count) : roman(count);
  return /[AI]/.test(first) ? spelled.toUpperCase() : spelled;
}
