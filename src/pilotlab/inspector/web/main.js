import { mountRace } from "./race/view.js";
import { mountShell } from "./shell/shell.js";

await mountRace(mountShell());
