// Numbers as the values of flags.
import { InvalidArgumentError } from "commander";
import { parseBytes, parseCount, parseShare } from "../presentation/count.ts";
import { exact } from "../presentation/wording.ts";

export function wholeNumber(min: number): (text: string) => number {
  return (text) => {
    const value = parseCount(text);
    if (value !== null && value >= min) return value;
    throw new InvalidArgumentError(`It takes a whole number from ${exact(min)} up, such as 500, 100k or 2.5M.`);
  };
}

export function byteCount(min: number): (text: string) => number {
  return (text) => {
    const value = parseBytes(text);
    if (value !== null && value >= min) return value;
    throw new InvalidArgumentError(`It takes a number of bytes from ${min} up, such as 4096, 64KiB or 1GiB.`);
  };
}

export function share(text: string): number {
  const value = parseShare(text);
  if (value !== null) return value;
  throw new InvalidArgumentError("It takes a share above 0 and up to 1, such as 0.005 or 80%.");
}
