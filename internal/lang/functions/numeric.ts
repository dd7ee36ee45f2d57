import { convert } from "../../values/convert.ts";
import {
  add,
  compareNumbers,
  fromBigInt,
  fromDouble,
  isInfinite,
  isWhole,
  negate,
} from "../../values/numbers/number.ts";
import { sign, toDouble, truncate, type Num } from "../../values/numbers/number.ts";
import { indexStep } from "../../values/path.ts";
import { problem, type Problem } from "../../values/problem.ts";
import { describeType, DYNAMIC, NUMBER } from "../../values/type.ts";
import { isSequence, isWhollyKnown, numberValue, unknownValue } from "../../values/value.ts";
import type { StringValue, Value } from "../../values/value.ts";
import { badArgument, define, integer, number, value, type Definition, type Family } from "./definition.ts";

/** Rounds up (1) or down (-1) to a whole number. */
function rounding(direction: 1 | -1): Definition {
  const round = (given: Num): Num => {
    if (isWhole(given) || isInfinite(given)) return given;
    return fromBigInt(truncate(given) + BigInt(sign(given) === direction ? direction : 0));
  };
  return define({ params: [number("number")], returns: NUMBER, run: ([given]) => numberValue(round(given)) });
}

/** Picks the greatest (1) or the least (-1). */
function extreme(direction: 1 | -1): Definition {
  return define({
    params: [],
    rest: { ...number("numbers"), least: 1 },
    returns: NUMBER,
    run: (numbers) => numberValue(numbers.reduce((a, b) => (compareNumbers(b, a) === direction ? b : a))),
  });
}

/** `log` and `pow` work on doubles, as they do in OpenTofu. */
function onDoubles(first: string, second: string, compute: (a: number, b: number) => number): Definition {
  return define({
    params: [number(first), number(second)],
    returns: NUMBER,
    run(args) {
      const huge = args.findIndex((given) => !isInfinite(given) && !Number.isFinite(toDouble(given)));
      if (huge >= 0) return badArgument(huge, "the number is too large");
      const result = compute(toDouble(args[0]), toDouble(args[1]));
      return Number.isNaN(result) ? problem("the result is not a real number") : numberValue(fromDouble(result));
    },
  });
}

/** ln 2 in two parts, and the minimax series for ln((1 + s) / (1 - s)) in odd and even powers of s², from fdlibm. */
const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;
const ODD_TERMS = [0.6666666666666735, 0.2857142874366239, 0.1818357216161805, 0.14798198605116586];
const EVEN_TERMS = [0.3999999999940942, 0.22222198432149784, 0.15313837699209373];

/** `Math.log` sums the same series in another order, and so ends on another digit now and then. */
function logarithm(given: number): number {
  if (!(given > 2 ** -1000 && given < 2 ** 1000)) return Math.log(given);
  const twos = Math.round(Math.log2(given));
  const rest = given / 2 ** twos - 1;
  const s = rest / (2 + rest);
  const [square, fourth] = [s * s, s * s * (s * s)];
  const series = (terms: readonly number[]): number => terms.reduceRight((sum, term) => term + fourth * sum);
  const tail = square * series(ODD_TERMS) + fourth * series(EVEN_TERMS);
  const half = 0.5 * rest * rest;
  return twos * LN2_HIGH - (half - (s * (half + tail) + twos * LN2_LOW) - rest);
}

/** Raises by repeated squaring, whose rounding gives OpenTofu's last digit where `**` often does not. */
function power(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && isInfinite(exponent))) return 1;
  const size = Math.abs(exponent);
  if (size === 0.5 && base > 0) return exponent > 0 ? Math.sqrt(base) : 1 / Math.sqrt(base);
  const whole = size % 1 > 0.5 ? Math.ceil(size) : Math.floor(size);
  let product = whole === size ? 1 : Math.exp((size - whole) * logarithm(base));
  for (let square = base, left = whole; left >= 1 && left < Infinity; square *= square, left = Math.floor(left / 2)) {
    if (left % 2 === 1) product *= square;
  }
  const inRange = Number.isFinite(size) && Number.isFinite(product) && Math.abs(product) > 2 ** -1022;
  return !inRange ? base ** exponent : exponent < 0 ? 1 / product : product;
}

const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const MOST_DIGITS = 10_000;

function parseInteger(written: string, base: number): Value | Problem {
  if (base < 2 || base > DIGITS.length) return badArgument(1, `the base must be from 2 to ${DIGITS.length}`);
  if (written.length > MOST_DIGITS) return badArgument(0, `the limit is ${MOST_DIGITS} digits`);
  const unsigned = written.replace(/^[+-]/, "");
  const cased = base <= 36 ? unsigned.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) : unsigned;
  const digits = Array.from(cased, (digit) => DIGITS.indexOf(digit));
  if (digits.length === 0 || digits.some((digit) => digit < 0 || digit >= base)) {
    return badArgument(0, "the string is not a whole number in the given base");
  }
  const size = digits.reduce((total, digit) => total * BigInt(base) + BigInt(digit), 0n);
  return numberValue(fromBigInt(written.startsWith("-") ? -size : size));
}

function sum(list: Value): Value | Problem {
  if (!isSequence(list)) return badArgument(0, `a list or set is required, but have ${describeType(list.type)}`);
  if (list.items.length === 0) return badArgument(0, "an empty list has no sum; write sum(concat([0], list))");
  if (!isWhollyKnown(list)) return unknownValue(NUMBER);
  let total: Num | undefined;
  for (const [at, item] of list.items.entries()) {
    const term = convert(item, NUMBER);
    if (term.kind !== "number") return badArgument(0, "a number is required", indexStep(at));
    total = total === undefined ? term.value : add(total, term.value);
    if (total === undefined) return problem("opposite infinities have no sum");
  }
  return numberValue(total!);
}

export const NUMERIC: Family = {
  abs: define({
    params: [number("number")],
    returns: NUMBER,
    run: ([given]) => numberValue(sign(given) < 0 || Object.is(given, -0) ? negate(given) : given),
  }),
  ceil: rounding(1),
  floor: rounding(-1),
  log: onDoubles("number", "base", (given, base) => logarithm(given) / logarithm(base)),
  max: extreme(1),
  min: extreme(-1),
  parseint: define({
    params: [value<StringValue>("string", DYNAMIC), integer("base")],
    returns: ([given]) =>
      given!.type.kind === "string" ? NUMBER : badArgument(0, `string required, but have ${describeType(given!.type)}`),
    run: ([given, base]) => parseInteger(given.value, base),
  }),
  pow: onDoubles("number", "power", power),
  signum: define({ params: [integer("number")], returns: NUMBER, run: ([given]) => numberValue(Math.sign(given)) }),
  sum: define({ params: [value("list")], returns: NUMBER, run: ([list]) => sum(list) }),
};
