import { shortestDigits } from "../../../values/numbers/number-text.ts";
import { isInfinite, roundedQuotient, sign, widen, type Num } from "../../../values/numbers/number.ts";

/** The number 0.DIGITS × 10^point, without trailing zeros. Zero has no digits. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

function decimal(whole: bigint, power: number): Decimal {
  const text = (whole < 0n ? -whole : whole).toString();
  let end = text.length;
  while (text[end - 1] === "0") end--;
  return { digits: text.slice(0, end), point: whole === 0n ? 0 : text.length + power };
}

function exact(given: Num): Decimal {
  const { mantissa, exponent } = widen(given);
  return exponent < 0
    ? decimal(mantissa * 5n ** BigInt(-exponent), exponent)
    : decimal(mantissa << BigInt(exponent), 0);
}

function shortest(given: Num): Decimal {
  if (typeof given === "number") return exact(given);
  const { digits, power } = shortestDigits(given);
  return { digits, point: digits.length + power };
}

/** Keeps `count` digits, rounding half to even. */
function rounded(given: Decimal, count: number): Decimal {
  const dropped = given.digits.length - count;
  if (dropped <= 0) return given;
  return decimal(roundedQuotient(BigInt(given.digits), 10n ** BigInt(dropped)), given.point - count);
}

function fixed({ digits, point }: Decimal, places: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  const fraction = point < 0 ? "0".repeat(-point) + digits : digits.slice(point);
  return places > 0 ? `${whole}.${fraction.padEnd(places, "0")}` : whole;
}

function scientific({ digits, point }: Decimal, places: number): string {
  const power = digits === "" ? 0 : point - 1;
  return `${fixed({ digits, point: 1 }, places)}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

const DEFAULT_PRECISION = 6;

function general(given: Num, precision: number | undefined): string {
  const wanted = precision === undefined ? undefined : Math.max(precision, 1);
  const short = wanted === undefined ? shortest(given) : rounded(exact(given), wanted);
  const power = short.point - 1;
  const plain = power >= -4 && power < (wanted ?? DEFAULT_PRECISION);
  return plain ? fixed(short, short.digits.length - short.point) : scientific(short, short.digits.length - 1);
}

/** A number without its sign, as the verbs `e`, `f` and `g` write it. */
export function formatMagnitude(given: Num, verb: string, precision?: number): string {
  if (isInfinite(given)) return "Inf";
  if (verb === "g") return general(given, precision);
  const places = precision ?? DEFAULT_PRECISION;
  const all = exact(given);
  return verb === "e" ? scientific(rounded(all, places + 1), places) : fixed(rounded(all, all.point + places), places);
}

/** The sign that goes before a number. Infinity always has one. */
export function formatSign(given: Num, flags: string): string {
  if (sign(given) < 0 || Object.is(given, -0)) return "-";
  if (flags.includes("+")) return "+";
  return flags.includes(" ") ? " " : isInfinite(given) ? "+" : "";
}
