import { SECOND } from "../../../values/duration.ts";
import { problem, type Problem } from "../../../values/problem.ts";
import type { StringValue } from "../../../values/value.ts";
import { text, type Parameter } from "../definition.ts";

/** A moment, and the zone that it is shown in. */
export interface Timestamp {
  /** Since 1970 in UTC. */
  readonly nanoseconds: bigint;
  /** East of UTC. */
  readonly offsetMinutes: number;
}

const RFC_3339 = /^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)$/;

/** `fields` run from the year to the second. Nothing where the calendar or the clock has no such moment. */
export function timestampOf(fields: readonly number[], fraction: string, zone: string): Timestamp | undefined {
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = fields;
  const [zoneHours = 0, zoneMinutes = 0] = zone.slice(1).split(":").map(Number);
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  const exists = date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  if (!exists || Math.max(hour, zoneHours) > 23 || Math.max(minute, second, zoneMinutes) > 59) return undefined;
  const offsetMinutes = (zoneHours * 60 + zoneMinutes) * (zone.startsWith("-") ? -1 : 1);
  const seconds = date.setUTCHours(hour, minute - offsetMinutes, second) / 1000;
  return { nanoseconds: BigInt(seconds) * SECOND + BigInt(fraction.padEnd(9, "0").slice(0, 9)), offsetMinutes };
}

function parseTimestamp(given: string): Timestamp | Problem {
  const match = RFC_3339.exec(given);
  if (!match) return problem('a timestamp is written as in "2030-01-31T23:59:00Z" or "2030-01-31T23:59:00+02:00"');
  return (
    timestampOf(match.slice(1, 7).map(Number), match[7] ?? "", match[8]!) ?? problem("there is no such date or time")
  );
}

export function timestamp(name: string): Parameter<Timestamp> {
  return { ...text(name), read: (given) => parseTimestamp((given as StringValue).value) };
}

/** A date whose UTC fields are what a clock in the timestamp's zone shows. */
export function wallClock({ nanoseconds, offsetMinutes }: Timestamp): Date {
  const fraction = ((nanoseconds % SECOND) + SECOND) % SECOND;
  return new Date((Number((nanoseconds - fraction) / SECOND) + offsetMinutes * 60) * 1000);
}

export const padded = (field: number, digits = 2): string => String(field).padStart(digits, "0");

/** As in `-08:00`. */
export function formatOffset({ offsetMinutes }: Timestamp, separator: string): string {
  const minutes = Math.abs(offsetMinutes);
  return `${offsetMinutes < 0 ? "-" : "+"}${padded(Math.floor(minutes / 60))}${separator}${padded(minutes % 60)}`;
}

/** RFC 3339, to the second. */
export function formatTimestamp(moment: Timestamp): string {
  const clock = wallClock(moment);
  const year = clock.getUTCFullYear();
  const zone = moment.offsetMinutes === 0 ? "Z" : formatOffset(moment, ":");
  return `${year < 0 ? "-" : ""}${padded(Math.abs(year), 4)}${clock.toISOString().slice(-20, -5)}${zone}`;
}
