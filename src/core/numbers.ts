export const MEBIBYTE = 1024 * 1024;

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export const clamp = (min: number, max: number, value: number): number =>
  Math.min(max, Math.max(min, Math.floor(value)));

export const formatCount = (count: number): string => count.toLocaleString("en-US");

export const formatMebibytes = (bytes: number): string => `${formatCount(Math.ceil(bytes / MEBIBYTE))} MiB`;
