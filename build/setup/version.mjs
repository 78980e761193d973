/**
 * @param {string} version Dotted numbers. Whatever follows a number, such as "-nightly", is ignored.
 * @param {string} minimum
 */
export function isAtLeast(version, minimum) {
  const found = version.split(".").map((part) => Number.parseInt(part, 10));
  const differences = minimum.split(".").map((part, index) => (found[index] ?? 0) - Number(part));
  return (differences.find((difference) => difference !== 0) ?? 0) >= 0;
}
