import { quickStart } from "./quick-start.js";

postMessage(await quickStart());
