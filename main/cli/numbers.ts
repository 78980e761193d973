// Numbers as the values of flags.
import { InvalidArgumentError } from "commander";
import { exact } from "../presentation/wording.ts";

/** Takes 100000000, 100_000_000, 100,000,000 and 1e8. */
export function wholeNumber(min: number): (text: string) => number {
  return (text) => {
    const spelled = /^(\d+|\d{1,3}([_,]\d{3})+|\d+(\.\d+)?e\d+)$/i.test(text);
    const value = spelled ? Number(text.replace(/[_,]/g, "")) : Number.NaN;
    if (Number.isSafeInteger(value) && value >= min) return value;
    throw new InvalidArgumentError(`It takes a whole number from ${exact(min)} up.`);
  };
}

/** Takes 4096, 64K, 64KB and 64KiB, all in powers of 1,024. */
export function byteCount(min: number): (text: string) => number {
  return (text) => {
    const [, digits, unit = " "] = /^(\d+) ?(?:([KMGT])i?)?B?$/i.exec(text) ?? [];
    const value = Number(digits) * 1024 ** " KMGT".indexOf(unit.toUpperCase());
    if (Number.isSafeInteger(value) && value >= min) return value;
    throw new InvalidArgumentError(`It takes a number of bytes from ${min} up, such as 4096, 64KiB or 1GiB.`);
  };
}
