import { getOrAdd } from "../values/maps.ts";
import type { Machine } from "./machine.ts";

/** Makes a thing once for each machine, so that its resources share it. */
export function perMachine<T>(make: (machine: Machine) => T): (machine: Machine) => T {
  const made = new WeakMap<Machine, T>();
  return (machine) => getOrAdd(made, machine, make);
}
