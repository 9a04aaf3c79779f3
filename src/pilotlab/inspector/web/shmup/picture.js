// An emulated game's own picture, beside what the pilot saw.

import { el } from "../shell/dom.js";
import { paint, watch } from "../shell/signal.js";

/** @import { Replay } from "./replay.js" */

/** @param {Replay} replay */
export function gamePicture(replay) {
  const { run, pictures, sources } = replay;
  const canvas = el("canvas", { role: "img", "aria-label": "The game's own picture" });
  const label = el("small");
  const place = el("div", "game-picture", el("figure", {}, canvas, label));
  /** @type {Blob | undefined} */
  let wanted;
  let [asked, drawn] = [0, 0];

  watch([run], () => {
    const aspect = run.value?.header.picture_aspect;
    place.hidden = !aspect;
    place.style.setProperty("--aspect", String(aspect ?? 1));
    pictures.restart(aspect ? run.value : null);
  });
  paint(sources, async () => {
    const [picture, frame] = [pictures.at(replay.index), run.value?.ticks[replay.index]];
    label.textContent = pictures.faultAt(replay.index) || "The game's own picture";
    canvas.classList.toggle("stale", !picture);
    if (!picture || picture === wanted) return;
    wanted = picture;
    const turn = ++asked;
    const bitmap = await createImageBitmap(picture);
    if (turn > drawn) {
      drawn = turn; // pictures may finish decoding out of turn
      Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
      canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
      canvas.dataset.frame = String(frame);
    }
    bitmap.close();
  });
  return place;
}
