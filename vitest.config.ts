import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const INTEROP = "{cmd,internal,examples}/**/*.interop.test.ts";
const SERVERS = "{internal,examples}/**/*.servers.test.ts";
const MACHINE = "{internal,examples}/**/*.machine.test.ts";
const LARGE = "internal/**/*.large.test.ts";

// Nothing that a test starts may reach beyond loopback.
const env = { CHECKPOINT_DISABLE: "1", AWS_EC2_METADATA_DISABLED: "true" };

// A developer's own endpoints and credentials would take the place of a test's mocks.
for (const name of Object.keys(process.env)) if (/^(AWS|GOOGLE|ARM|AZURE)_/.test(name)) delete process.env[name];

export default defineConfig({
  test: {
    // The default leaves one core free, which on two cores is half of them.
    maxWorkers: Math.min(availableParallelism(), 8),
    projects: [
      {
        test: {
          name: "unit",
          include: ["{cmd,internal,examples}/**/*.test.{ts,tsx}"],
          exclude: [INTEROP, SERVERS, MACHINE, LARGE],
          env,
          testTimeout: 60_000,
        },
      },
      { test: { name: "interop", include: [INTEROP], env, testTimeout: 240_000, hookTimeout: 240_000 } },
      { test: { name: "servers", include: [SERVERS], env, testTimeout: 240_000, hookTimeout: 240_000 } },
      {
        test: {
          name: "machine",
          include: [MACHINE],
          env,
          globalSetup: "testdata/host/boot.js",
          // They share one virtual machine, and some of them reboot it.
          fileParallelism: false,
          testTimeout: 1_800_000,
          hookTimeout: 240_000,
        },
      },
      { test: { name: "large", include: [LARGE], env, testTimeout: 600_000 } },
    ],
  },
});
