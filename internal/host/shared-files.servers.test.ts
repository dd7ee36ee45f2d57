import { describe } from "vitest";
import { furtherScenarios, mainScenarios } from "../../testdata/host/shared-files.js";
import { useSshd } from "../../testdata/host/sshd.js";

const sshd = useSshd();

describe("on this machine", () => furtherScenarios(() => ""));

describe("over SSH", () => {
  mainScenarios(() => sshd.block());
  furtherScenarios(() => sshd.block());
});
