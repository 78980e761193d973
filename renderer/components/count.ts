const SCALES: Record<string, number> = { "": 0, k: 3, m: 6, b: 9, t: 12 };

/** A whole number as people type one: "1,234,567", "100_000", "1e8", "2.5M". Null for anything else. */
export function parseCount(text: string): number | null {
  const plain = text.trim().replace(/(?<=\d)[,_ ](?=\d{3}(?!\d))/g, "");
  const [, digits, exponent, scale = ""] = /^(\d+(?:\.\d+)?)(?:e(\d+)| ?([kmbt]))?$/i.exec(plain) ?? [];
  const count = Number(`${digits}e${exponent ?? SCALES[scale.toLowerCase()]}`);
  return Number.isSafeInteger(count) ? count : null;
}
