import { compareNumbers, fromDecimal, isWhole, roundedQuotient, truncate, type BigFloat, type Num } from "./number.ts";

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

/** Text with more digits, or a larger power of ten, is not read as a number. */
const LARGEST_POWER = 19_000;

export function parseNumber(text: string): Num | undefined {
  const [, sign, whole, fraction = "", power = "0"] = DECIMAL.exec(text) ?? [];
  if (whole === undefined) return undefined;
  if (text.length < 16 && fraction === "" && power === "0") return Number(text);
  if (text.length > LARGEST_POWER || Math.abs(Number(power)) > LARGEST_POWER) return undefined;
  return fromDecimal(BigInt(`${sign}${whole}${fraction}`), Number(power) - fraction.length);
}

/** The fewest decimal digits that lie within half a last bit of the number: |value| = digits × 10^power. */
export function shortestDigits(value: BigFloat): { digits: string; power: number } {
  const { exponent, precision } = value;
  const mantissa = value.mantissa < 0n ? -value.mantissa : value.mantissa;
  const bits = mantissa.toString(2).length + exponent;
  const spare = BigInt(precision - (bits - exponent));
  // Starts with so few digits that any shorter text would show up as trailing zeros.
  for (let power = Math.ceil((bits - precision) * Math.log10(2)) + 1; ; power--) {
    const dividend = (mantissa << BigInt(Math.max(exponent, 0))) * 10n ** BigInt(Math.max(-power, 0));
    const divisor = (1n << BigInt(Math.max(-exponent, 0))) * 10n ** BigInt(Math.max(power, 0));
    const candidate = roundedQuotient(dividend, divisor);
    // The last bit is worth dividend / (mantissa << spare). A tie counts if that bit is 0.
    const error = candidate * divisor - dividend;
    const scaledError = (error < 0n ? -error : error) * (mantissa << (spare + 1n));
    if (scaledError > dividend || (scaledError === dividend && spare === 0n)) continue;
    const padded = candidate.toString();
    const digits = padded.replace(/0+$/, "");
    return { digits, power: power + padded.length - digits.length };
  }
}

/** Plain decimal text, never with an exponent. */
export function formatNumber(value: Num): string {
  if (Object.is(value, -0)) return "-0";
  if (typeof value === "number") return Number.isFinite(value) ? String(value) : value > 0 ? "+Inf" : "-Inf";
  const { digits, power } = shortestDigits(value);
  const sign = value.mantissa < 0n ? "-" : "";
  if (power >= 0) return sign + digits + "0".repeat(power);
  const padded = digits.padStart(1 - power, "0");
  return `${sign}${padded.slice(0, power)}.${padded.slice(power)}`;
}

/** Fractions are equal when they print alike, so that 0.1 from a provider's double equals 0.1 in a file. */
export function numbersEqual(a: Num, b: Num): boolean {
  if (typeof a === "number" || typeof b === "number") return a === b;
  if (isWhole(a) && isWhole(b)) return truncate(a) === truncate(b);
  return a.precision === b.precision ? compareNumbers(a, b) === 0 : formatNumber(a) === formatNumber(b);
}
