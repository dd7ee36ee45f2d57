/**
 * Numbers as OpenTofu has them: binary floats of 512 bits, rounded half to even. Safe integers and the two
 * infinities are plain JavaScript numbers, and nothing else is, so each number has exactly one form. Zero has a sign.
 */
export type Num = number | BigFloat;

/** mantissa × 2^exponent, with an odd mantissa. A number that came from a double remembers its 53 bits. */
export interface BigFloat {
  readonly mantissa: bigint;
  readonly exponent: number;
  readonly precision: number;
}

const PRECISION = 512;
const DOUBLE_PRECISION = 53;

/** Past 2 to this power a number is infinite, and below its inverse zero. It bounds the cost of printing. */
const LARGEST_EXPONENT = 65_536;

const magnitude = (value: bigint): bigint => (value < 0n ? -value : value);

function bitLength(value: bigint): number {
  const hex = magnitude(value).toString(16);
  return hex.length * 4 - (Math.clz32(Number.parseInt(hex[0]!, 16)) - 28);
}

/** Divides two positive integers, half to even. */
export function roundedQuotient(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  const twiceRest = (dividend % divisor) * 2n;
  return twiceRest > divisor || (twiceRest === divisor && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

function rounded(signed: bigint, power: number, precision: number): Num {
  if (signed === 0n) return 0;
  const excess = Math.max(0, bitLength(signed) - precision);
  const kept = roundedQuotient(magnitude(signed), 1n << BigInt(excess));
  const zeros = bitLength(kept & -kept) - 1;
  const mantissa = (signed < 0n ? -kept : kept) >> BigInt(zeros);
  const exponent = power + excess + zeros;
  const size = bitLength(mantissa) + exponent;
  if (exponent >= 0 && size <= DOUBLE_PRECISION) return Number(mantissa << BigInt(exponent));
  if (Math.abs(size) > LARGEST_EXPONENT) return size < 0 ? 0 : signed < 0n ? -Infinity : Infinity;
  return { mantissa, exponent, precision };
}

function ratio(dividend: bigint, divisor: bigint, power: number, precision: number): Num {
  const shift = Math.max(0, precision + 2 + bitLength(divisor) - bitLength(dividend));
  const scaled = magnitude(dividend) << BigInt(shift);
  // The extra low bit records a remainder, so that rounding can tell a tie from just above one.
  const quotient = ((scaled / magnitude(divisor)) << 1n) | (scaled % divisor === 0n ? 0n : 1n);
  return rounded(dividend < 0n === divisor < 0n ? quotient : -quotient, power - shift - 1, precision);
}

/** The parts of a finite number. */
export function widen(value: Num): BigFloat {
  return typeof value === "number" ? { mantissa: BigInt(value), exponent: 0, precision: PRECISION } : value;
}

export function fromBigInt(value: bigint): Num {
  return rounded(value, 0, PRECISION);
}

/** The exact value of a double, which must not be NaN. */
export function fromDouble(value: number): Num {
  if (Number.isSafeInteger(value) || !Number.isFinite(value)) return value + 0;
  let exponent = 0;
  let scaled = value;
  for (; !Number.isInteger(scaled); exponent--) scaled *= 2;
  return rounded(BigInt(scaled), exponent, DOUBLE_PRECISION);
}

/** digits × 10^power. */
export function fromDecimal(digits: bigint, power: number, precision: number = PRECISION): Num {
  const scale = 10n ** BigInt(Math.abs(power));
  return power >= 0 ? rounded(digits * scale, 0, precision) : ratio(digits, scale, 0, precision);
}

export function toDouble(value: Num): number {
  if (typeof value === "number") return value;
  const { mantissa, exponent } = widen(rounded(value.mantissa, value.exponent, DOUBLE_PRECISION));
  const half = exponent >> 1;
  return Number(mantissa) * 2 ** half * 2 ** (exponent - half);
}

export function isInfinite(value: Num): boolean {
  return value === Infinity || value === -Infinity;
}

export function isWhole(value: Num): boolean {
  return typeof value === "number" ? Number.isFinite(value) : value.exponent >= 0;
}

/** The whole part of a finite number, rounded toward zero. */
export function truncate(value: Num): bigint {
  const { mantissa, exponent } = widen(value);
  return exponent >= 0 ? mantissa << BigInt(exponent) : mantissa / (1n << BigInt(-exponent));
}

export function sign(value: Num): number {
  return typeof value === "number" ? Math.sign(value) : value.mantissa < 0n ? -1 : 1;
}

export function negate(value: Num): Num {
  return typeof value === "number" ? -value : { ...value, mantissa: -value.mantissa };
}

/** Both mantissas over their lower exponent. */
function aligned(a: BigFloat, b: BigFloat): [bigint, bigint, number] {
  const exponent = Math.min(a.exponent, b.exponent);
  return [a.mantissa << BigInt(a.exponent - exponent), b.mantissa << BigInt(b.exponent - exponent), exponent];
}

/** Beside an infinity, only the sign of a finite number matters. */
const coarse = (value: Num): number => (isInfinite(value) ? (value as number) : sign(value));
const defined = (value: number): Num | undefined => (Number.isNaN(value) ? undefined : value);

export function compareNumbers(a: Num, b: Num): number {
  if (typeof a === "number" && typeof b === "number") return a === b ? 0 : a < b ? -1 : 1;
  if (isInfinite(a) || isInfinite(b)) return Math.sign(coarse(a) - coarse(b));
  const [left, right] = aligned(widen(a), widen(b));
  return left === right ? 0 : left < right ? -1 : 1;
}

// The operations give nothing where the result is not a number, as for zero divided by zero.

export function add(a: Num, b: Num): Num | undefined {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b)) return a + b;
  if (isInfinite(a) || isInfinite(b)) return defined(coarse(a) + coarse(b));
  const [x, y] = [widen(a), widen(b)];
  const [left, right, exponent] = aligned(x, y);
  return rounded(left + right, exponent, Math.max(x.precision, y.precision));
}

export function subtract(a: Num, b: Num): Num | undefined {
  return add(a, negate(b));
}

export function multiply(a: Num, b: Num): Num | undefined {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a * b)) return a * b;
  if (isInfinite(a) || isInfinite(b) || a === 0 || b === 0) return defined(coarse(a) * coarse(b));
  const [x, y] = [widen(a), widen(b)];
  const product = x.mantissa * y.mantissa;
  const precision = Math.min(PRECISION, Math.max(x.precision, y.precision, bitLength(product)));
  return rounded(product, x.exponent + y.exponent, precision);
}

export function divide(a: Num, b: Num): Num | undefined {
  if (isInfinite(a) || isInfinite(b) || a === 0 || b === 0) return defined(coarse(a) / coarse(b));
  if (typeof a === "number" && typeof b === "number" && a % b === 0) return a / b;
  const [x, y] = [widen(a), widen(b)];
  return ratio(x.mantissa, y.mantissa, x.exponent - y.exponent, Math.max(x.precision, y.precision));
}

/** Takes the sign of `a`. By zero, it is `a` itself. */
export function remainder(a: Num, b: Num): Num | undefined {
  if (isInfinite(a) || isInfinite(b)) return undefined;
  if (b === 0) return a;
  if (typeof a === "number" && typeof b === "number") return (a % b) + 0;
  const quotient = divide(a, b)!;
  if (isInfinite(quotient)) return undefined;
  // Each step is only as precise as `a`.
  const { precision } = widen(a);
  const [times, divisor] = [widen(rounded(truncate(quotient), 0, precision)), widen(b)];
  return subtract(a, rounded(times.mantissa * divisor.mantissa, times.exponent + divisor.exponent, precision));
}
