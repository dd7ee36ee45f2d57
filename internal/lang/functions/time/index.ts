import { nanosecondsIn } from "../../../values/duration.ts";
import type { Problem } from "../../../values/problem.ts";
import { NUMBER, STRING } from "../../../values/type.ts";
import { numberValue, unknownValue } from "../../../values/value.ts";
import { badArgument, define, isProblem, text, type Family } from "../definition.ts";
import { formatDate } from "./format-date.ts";
import { formatTimestamp, timestamp } from "./timestamp.ts";

/** In nanoseconds. */
function parseDuration(given: string): bigint | Problem {
  const size = nanosecondsIn(given.replace(/^[+-]/, ""));
  if (size === undefined) {
    return badArgument(1, 'a duration is written as in "1h30m" or "-10s", with the units ns, us, ms, s, m and h');
  }
  const duration = given.startsWith("-") ? -size : size;
  return BigInt.asIntN(64, duration) === duration ? duration : badArgument(1, "a duration is at most 292 years");
}

export const TIME: Family = {
  formatdate: define({
    params: [text("format"), timestamp("time")],
    returns: STRING,
    run: ([format, moment]) => formatDate(format, moment),
  }),
  plantimestamp: define({
    params: [],
    returns: STRING,
    mayBeNull: true,
    run: (_, { context }) => context.planTimestamp ?? unknownValue(STRING),
  }),
  timeadd: define({
    params: [timestamp("timestamp"), text("duration")],
    returns: STRING,
    mayBeNull: true,
    run([moment, written]) {
      const duration = parseDuration(written);
      return isProblem(duration)
        ? duration
        : formatTimestamp({ ...moment, nanoseconds: moment.nanoseconds + duration });
    },
  }),
  timecmp: define({
    params: [timestamp("first"), timestamp("second")],
    returns: NUMBER,
    run: ([first, second]) => numberValue(Math.sign(Number(first.nanoseconds - second.nanoseconds))),
  }),
  timestamp: define({
    params: [],
    returns: STRING,
    run: (_, { context }) => (context.applying ? `${new Date().toISOString().slice(0, -5)}Z` : unknownValue(STRING)),
  }),
};
