// Draws one frame with what was found on it.

import { nameOf } from "./words.js";

const TRAIL_POINTS = 12;
const canvas = document.getElementById("picture");
const pen = canvas.getContext("2d");
const layers = document.getElementById("layers").elements;
const palette = getComputedStyle(document.documentElement);
let trails = new Map();

function holds([left, top, width, height], [x, y, wide, high]) {
  return Math.abs(x + wide / 2 - left - width / 2) < width / 2 && Math.abs(y + high / 2 - top - height / 2) < height / 2;
}

export function draw(frame, regions, image, [width, height]) {
  // As many pixels as the screen shows, so that lines and labels are as sharp on a phone as on a desk.
  const unit = devicePixelRatio;
  const scale = (unit * Math.min(canvas.clientWidth, (0.72 * innerHeight * width) / height)) / width;
  canvas.width = Math.max(Math.round(width * scale), 1);
  canvas.height = Math.max(Math.round(height * scale), 1);
  if (image) pen.drawImage(image, 0, 0, canvas.width, canvas.height);
  pen.font = `600 ${12 * unit}px system-ui, sans-serif`;
  pen.textBaseline = "middle";

  const scaled = (box) => box.map((length) => length * scale);
  const use = (layer, thickness, dashes = []) => {
    pen.strokeStyle = palette.getPropertyValue(`--${layer}`);
    pen.lineWidth = thickness * unit;
    pen.setLineDash(dashes.map((dash) => dash * unit));
    return layers[layer].checked;
  };
  const label = (text, x, y) => {
    const [wide, high] = [pen.measureText(text).width + 6 * unit, 16 * unit];
    [x, y] = [Math.max(Math.min(x, canvas.width - wide), 0), Math.max(Math.min(y, canvas.height - high), 0)];
    pen.fillStyle = "#000b";
    pen.fillRect(x, y, wide, high);
    pen.fillStyle = pen.strokeStyle;
    pen.fillText(text, x + 3 * unit, y + high / 2);
  };

  const tracked = [...frame.words.map((word) => ["word", word]), ...frame.signs.map((sign) => ["sign", sign])];
  trails = new Map(tracked.map(([kind, { track, box: [x, y, wide, high] }]) => {
    const key = `${frame.run} ${kind} ${track}`;
    return [key, [...(trails.get(key) ?? []).slice(-TRAIL_POINTS), [x + wide / 2, y + high / 2]]];
  }));
  const numbered = (item, text) => (layers.tracks.checked ? `#${item.track} ${text}` : text);

  if (use("regions", 1, [4, 3]) && !frame.blind) regions.forEach((box) => pen.strokeRect(...scaled(box)));
  if (use("tracks", 1.5)) {
    for (const trail of trails.values()) {
      pen.beginPath();
      trail.forEach((point) => pen.lineTo(...scaled(point)));
      pen.stroke();
    }
  }
  if (use("words", 1.5)) {
    frame.words.forEach((word) => pen.strokeRect(...scaled(word.box)));
    // A sign's words are spelt out under it, where they cover neither it nor each other.
    const loose = frame.words.filter((word) => !frame.signs.some((sign) => sign.text && holds(sign.box, word.box)));
    for (const { box, text } of [...frame.signs, ...loose]) {
      const [x, y, , high] = scaled(box);
      if (text) text.split("\n").forEach((row, index) => label(row, x - unit, y + high + (2 + 16 * index) * unit));
    }
  }
  if (use("signs", 2)) {
    for (const sign of frame.signs) {
      const [x, y, wide, high] = scaled(sign.box);
      pen.strokeRect(x, y, wide, high);
      label(numbered(sign, nameOf(sign)), x - unit, y - 18 * unit);
    }
  }
}
