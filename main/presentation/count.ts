// Numbers as people type them, in a flag or in a field.
const SCALES: Record<string, number> = { "": 0, k: 3, m: 6, b: 9, t: 12 };

/** A fraction needs an exponent or a scale, since "1.000" means a thousand to some and one to others. */
const COUNT = /^(\d+|\d{1,3}(?:[,_ ]\d{3})+)(?:(\.\d+)?(?:e\+?(\d+)| ?([kmbt])))?$/i;

/** Takes "1,234,567", "100_000", "1e8", "100k" and "2.5M". Null for anything that is not a whole number. */
export function parseCount(text: string): number | null {
  const [, whole, fraction = "", exponent, scale = ""] = COUNT.exec(text.trim()) ?? [];
  const count = Number(`${whole?.replace(/\D/g, "")}${fraction}e${exponent ?? SCALES[scale.toLowerCase()]}`);
  return Number.isSafeInteger(count) ? count : null;
}

/** Takes "4,096" and "1e6", and "64K", "64KB" and "1.5GiB" in powers of 1,024. Here B means bytes, not billions. */
export function parseBytes(text: string): number | null {
  const [, digits = "", unit] = /^(.*\d) ?(?:([KMGT])i?)?B?$/i.exec(text.trim()) ?? [];
  const number = unit && /^\d+\.\d+$/.test(digits) ? Number(digits) : parseCount(digits);
  const bytes = (number ?? Number.NaN) * 1024 ** " KMGT".indexOf(unit?.toUpperCase() ?? " ");
  return Number.isSafeInteger(bytes) ? bytes : null;
}

/** "0.05" or "5%". Null for anything that is not above 0 and up to 1. */
export function parseShare(text: string): number | null {
  const share = /%\s*$/.test(text) ? Number((Number(text.replace("%", "")) / 100).toPrecision(15)) : Number(text);
  return share > 0 && share <= 1 ? share : null;
}
