import { expect } from "vitest";
import { must } from "../state/servers.js";
import { filesWith, MARKER } from "./settings.js";

/** cairn makes an encrypted state, OpenTofu changes it, and cairn reads the change. */
export async function takeTurns(folder) {
  for (const engine of ["cairn", "tofu"]) {
    folder.write(`output "o" { value = "${MARKER} of ${engine}" }`);
    const said = await must(folder, engine, "apply", "-auto-approve", "-no-color");
    if (engine === "tofu") expect(said).toContain(`"${MARKER} of cairn" -> `);
    expect(filesWith(folder)).toEqual([]);
  }
  expect(await must(folder, "cairn", "output", "-raw", "o")).toBe(`${MARKER} of tofu`);
}
