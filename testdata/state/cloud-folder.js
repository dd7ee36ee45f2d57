// A folder whose commands reach a mock of the cloud API. They run beside the test, whose process serves the mock.
import { onTestFinished } from "vitest";
import { Folder } from "../harness.js";
import { CloudApi, TOKEN } from "./cloud-api.js";

export async function startCloud() {
  const api = await CloudApi.start();
  onTestFinished(api.stop);
  const settings = (workspaces) =>
    `{\nhostname = "${api.host}"\norganization = "acme"\nworkspaces {\n${workspaces}\n}\n}`;
  api.cloudBlock = (workspaces) => `terraform {\ncloud ${settings(workspaces)}\n}`;
  api.remoteBlock = (workspaces) => `terraform {\nbackend "remote" ${settings(workspaces)}\n}`;
  api.folder = (files) => {
    const folder = new Folder(files);
    const credentials = JSON.stringify({ credentials: { [api.host]: { token: TOKEN } } });
    folder.write({ "ca.pem": api.certificate, "home/.terraform.d/credentials.tfrc.json": credentials });
    folder.env = { SSL_CERT_FILE: folder.path("ca.pem"), HOME: folder.path("home") };
    return folder;
  };
  return api;
}
