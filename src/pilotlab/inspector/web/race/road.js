// The road, from the track's exact polygons.

import { colour } from "../shell/theme.js";
import { boxAround, overlap } from "../shell/viewport.js";

/** @import { Box } from "../shell/viewport.js" */
/** @import { Piece, Point, Track } from "./types.js" */

/** @typedef {{piece: Piece, box: Box, area: Path2D, holes: Path2D, walls: Path2D}} Shape */

export class Road {
  /** @type {Shape[]} */
  #shapes;

  /** @param {Track} track */
  constructor(track) {
    this.track = track;
    this.#shapes = track.pieces.map(shape);
    this.box = boxOf(track.pieces.flatMap((piece) => piece.outline));
    this.top = Math.max(...track.pieces.map((piece) => piece.level));
  }

  /** @param {number} piece */
  level(piece) {
    return this.track.pieces[piece]?.level ?? 0;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} level
   * @param {Box} box what is in view
   * @param {number} scale pixels to a metre
   */
  draw(context, level, box, scale) {
    const shapes = this.#shapes.filter((s) => s.piece.level === level && overlap(s.box, box));
    const walls = joined(shapes.map((s) => s.walls));
    context.save();
    context.lineJoin = "round";
    if (level > 0) {
      context.strokeStyle = colour("deck-shadow");
      for (const spread of [1, 0.8, 0.6, 0.4]) {
        context.lineWidth = (spread * Math.min(30, 4 * scale + 5)) / scale;
        context.stroke(walls);
      }
      // Closes the hairline between a bridge and the road that leads onto it.
      context.strokeStyle = colour("asphalt");
      context.lineWidth = 1.5 / scale;
      context.stroke(joined(shapes.map((s) => s.area)));
    }
    // The road covers the inner half of each wall's stroke, so that none of it is painted over.
    context.strokeStyle = context.fillStyle = colour("wall");
    context.lineWidth = Math.min(8, (this.track.mean_width_m / 10) * scale + 2.6) / scale;
    context.stroke(walls);
    context.fill(joined(shapes.map((s) => s.holes)));
    // As one path, pieces meet without a seam. Other surfaces are then painted on top.
    context.fillStyle = colour("asphalt");
    context.fill(joined(shapes.map((s) => s.area)));
    for (const surface of ["dirt", "ice"]) {
      context.fillStyle = colour(surface);
      context.fill(joined(shapes.filter((s) => s.piece.surface === surface).map((s) => s.area)));
    }
    // A divider thinner than a pixel must still show.
    context.lineWidth = Math.min(1, scale / 2) / scale;
    context.stroke(walls);
    context.restore();
  }

  /**
   * The bridges in view that a car in this piece passes under, if any.
   * @param {number} piece
   * @param {Box} box
   */
  decksAbove(piece, box) {
    const hidden = this.track.pieces[piece]?.hidden.map((other) => this.#shapes[other]) ?? [];
    const decks = hidden.filter((s) => s.piece.level > this.level(piece) && overlap(s.box, box));
    return decks.length ? joined(decks.map((deck) => deck.area)) : null;
  }
}

/** @param {Point[]} points */
function boxOf(points) {
  return boxAround(
    points.map(([x]) => x),
    points.map(([, y]) => y),
  );
}

/**
 * @param {Piece} piece
 * @returns {Shape}
 */
function shape(piece) {
  const holes = joined(piece.holes.map(polygon));
  return {
    piece,
    box: boxOf(piece.outline),
    area: joined([polygon(piece.outline), holes]),
    holes,
    walls: joined(piece.walls.map(line)),
  };
}

/** @param {Point[]} points */
function line(points) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  return path;
}

/** @param {Point[]} ring */
function polygon(ring) {
  const path = line(ring);
  path.closePath();
  return path;
}

/** @param {Path2D[]} paths */
function joined(paths) {
  const whole = new Path2D();
  for (const path of paths) whole.addPath(path);
  return whole;
}
