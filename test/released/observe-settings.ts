// Lists each key and variable of a release, with the setting that it feeds and that setting's default.
import earlier from "./0.1.0/settings.json" with { type: "json" };

/** Each key or variable that 0.1.0 lacks is sampled with the first two of these that it takes. */
const VALUES = [true, false, 7, 19, "disk", "memory", ["10.0.0.0/8"], ["::1/128"]];

/** The arguments of `resolveSettings` that set one key or variable. */
export function inputsFor(source: string, value: unknown): [file: unknown, env: Record<string, string>] {
  if (source === source.toUpperCase()) return [{}, { [source]: String(value) }];
  return [source.split(".").reduceRight((held, name) => ({ [name]: held }), value), {}];
}

export function observeSettings({ SETTINGS }, { resolveSettings }) {
  const samplesOf = (source: string, setting: string) =>
    VALUES.flatMap((given) => {
      const { settings, problems } = resolveSettings(...inputsFor(source, given));
      return problems.length === 0 ? { given, read: settings[setting] } : [];
    }).slice(0, 2);
  const entries = Object.entries<any>(SETTINGS).flatMap(([setting, definition]) =>
    [definition.key, definition.env].filter(Boolean).map((source) => {
      const samples = source in earlier ? undefined : samplesOf(source, setting);
      return [source, { setting, default: definition.default, samples }];
    }),
  );
  return Object.fromEntries(entries);
}
