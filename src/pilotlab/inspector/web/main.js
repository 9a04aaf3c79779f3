import { start } from "./shell/views.js";

// A recording opens in the view that has its world's name.
await start({
  race: () => import("./race/view.js"),
  shmup: () => import("./shmup/view.js"),
  film: () => import("./film/view.js"),
  generations: () => import("./generations/view.js"),
});
