import { mainScenarios } from "../../testdata/host/shared-files.js";

mainScenarios(() => "");
