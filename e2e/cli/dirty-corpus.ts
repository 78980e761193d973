// Healthy prose, with one example of each flag after it.
import { prose } from "./prose.ts";

const HEALTHY = prose(40).map((text, index, all) => `${text} ${all[(index * 7 + 3) % 40].toUpperCase()} ${index}`);
export const QUESTION = "Which keeper lit the lamp on the night of the great storm?";

/** With `--val-every 100` the first is the only validation document, so each has its line's number less one. */
export const DIRTY = [
  ...HEALTHY,
  HEALTHY[5],
  `${HEALTHY[6]} Amen.`,
  HEALTHY[0],
  `Quiz: ${QUESTION.toUpperCase().replace(" ON ", ",\non ")} Answer below.`,
  "Buy cheap lamps for your lighthouse today, only here and only now! ".repeat(30),
  "cafÃ© naÃ¯ve rÃ©sumÃ© dÃ©jÃ  vu Ã©tÃ©",
  "Write to ada.lovelace@example.org for the key.",
];

export const FLAGGED = {
  duplicate: [40],
  "near-duplicate": [40, 41],
  leak: [42],
  loop: [44],
  garbled: [45],
  sensitive: [46],
};
