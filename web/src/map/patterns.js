// Textures, which tell things apart also for those who see few colours.

const SIDE = 6;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {(pen: OffscreenCanvasRenderingContext2D) => void} draw One tile.
 */
function tiled(context, draw) {
  const tile = new OffscreenCanvas(SIDE, SIDE);
  const pen = tile.getContext("2d");
  if (pen) draw(pen);
  return context.createPattern(tile, "repeat") ?? "transparent";
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} ground
 * @param {string} stripe
 */
export function stripes(context, ground, stripe) {
  return tiled(context, (pen) => {
    pen.fillStyle = ground;
    pen.fillRect(0, 0, SIDE, SIDE);
    pen.strokeStyle = stripe;
    pen.lineWidth = 1.4;
    for (const shift of [-SIDE, 0, SIDE]) {
      pen.moveTo(shift - 1, SIDE + 1);
      pen.lineTo(shift + SIDE + 1, -1);
    }
    pen.stroke();
  });
}

/**
 * Looks like many tiny cells.
 * @param {CanvasRenderingContext2D} context
 * @param {string} line
 */
export function mesh(context, line) {
  return tiled(context, (pen) => {
    pen.fillStyle = line;
    pen.fillRect(0, 0, SIDE, 1);
    pen.fillRect(0, 1, 1, SIDE);
  });
}
