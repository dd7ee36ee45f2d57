// Durations as Go writes them, which is how every flag and argument takes one: `1h30m`, `1.5s`, `0`.

export const SECOND = 1_000_000_000n;

const UNITS: Readonly<Record<string, bigint>> = {
  ns: 1n,
  us: 1000n,
  "\u00b5s": 1000n,
  "\u03bcs": 1000n,
  ms: 1_000_000n,
  s: SECOND,
  m: 60n * SECOND,
  h: 3600n * SECOND,
};

const DURATION_PART = new RegExp(`(?=\\.?\\d)(\\d*)(?:\\.(\\d*))?(${Object.keys(UNITS).join("|")})`, "gy");

/** Nothing unless the text is a duration without a sign. */
export function nanosecondsIn(text: string): bigint | undefined {
  if (text === "0") return 0n;
  if (text === "" || text.replace(DURATION_PART, "") !== "") return undefined;
  let total = 0n;
  for (const [, whole, fraction = "", unit] of text.matchAll(DURATION_PART)) {
    total += (BigInt(whole + fraction) * UNITS[unit!]!) / 10n ** BigInt(fraction.length);
  }
  return total;
}

export function secondsIn(text: string): number | undefined {
  const nanoseconds = nanosecondsIn(text);
  return nanoseconds === undefined ? undefined : Number(nanoseconds) / 1e9;
}
