import { ArgumentError } from "../core/arguments.ts";
import type { TimeRange } from "../core/media.ts";

const EXAMPLE = { start: "1:30", end: "1:02:00" };
/** `1:02:03`, `2:03` or `123`, and `1h2m3s` with any of its parts. Each captures hours, minutes and seconds. */
const FORMS = [
  /^(?:(\d{1,3}):(?=[0-5]\d:))?(\d{1,4}):([0-5]\d(?:\.\d{1,3})?)$/,
  /^(?:(\d{1,3})h)? ?(?:(\d{1,4})m)? ?(?:(\d{1,6}(?:\.\d{1,3})?)s?)?$/i,
];

function secondsOf(name: string, written: string | undefined): number | undefined {
  const time = written?.trim();
  if (!time) return undefined;
  const match = FORMS.map((form) => form.exec(time)).find(Boolean);
  // In "1h30", the number without a unit could be minutes or seconds.
  if (!match || /[hm] ?[\d.]+$/i.test(time)) {
    throw new ArgumentError(name, "must be a time such as 1:30, 1:02:00 or 90s", EXAMPLE);
  }
  const [, hours = 0, minutes = 0, seconds = 0] = match;
  return Number((Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)).toFixed(3));
}

/** Absent for the whole recording. */
export function timeRangeOf(written: { start?: string; end?: string }): TimeRange | undefined {
  const [start, end] = [secondsOf("start", written.start), secondsOf("end", written.end)];
  if (end !== undefined && end <= (start ?? 0)) throw new ArgumentError("end", "must be after start", EXAMPLE);
  return start || end ? { start, end } : undefined;
}

/** As Gemini writes a time: `01:30`, or `1:02:03` past the first hour. */
export function timestampOf(seconds: number): string {
  const twoDigits = (value: number): string => String(Math.floor(value)).padStart(2, "0");
  const withinHour = `${twoDigits((seconds % 3600) / 60)}:${twoDigits(seconds % 60)}`;
  return seconds < 3600 ? withinHour : `${Math.floor(seconds / 3600)}:${withinHour}`;
}
