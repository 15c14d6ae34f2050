export interface Family {
  id: string;
  name: string;
  /** Empty for a model with no choice of effort. */
  levels: string[];
}

const LEVELS = ["low", "medium", "high", "xhigh", "max"];
const SUFFIX = new RegExp(`^(.+)-(${LEVELS.join("|")})$`);

/** agy lists each family once per thinking level. A suffix with no sibling is part of the name, as in gpt-oss-120b-medium. */
export function familiesOf(models: { modelId: string; name?: string | null }[]): Family[] {
  const groups = Map.groupBy(models, ({ modelId }) => SUFFIX.exec(modelId)?.[1] ?? modelId);
  return [...groups].flatMap(([id, members]) => {
    const levels = LEVELS.filter((level) => members.some(({ modelId }) => modelId === `${id}-${level}`));
    if (levels.length < 2) {
      return members.map(({ modelId, name }) => ({ id: modelId, name: name ?? modelId, levels: [] }));
    }
    return [{ id, name: members[0]?.name?.replace(/ \(\w+\)$/, "") ?? id, levels }];
  });
}

/** The id that sets family and level in one step: the level asked for, or else the nearest above or below it. */
export function variantOf({ id, levels }: Family, thinking = "low"): string {
  const level = levels.find((level) => LEVELS.indexOf(level) >= LEVELS.indexOf(thinking)) ?? levels.at(-1);
  return level ? `${id}-${level}` : id;
}
