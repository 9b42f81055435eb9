// Text from the service came from whatever was in view. It goes into text nodes and onto the canvas, never into markup.

import { draw, jpegUrl, nameOf, spaced } from "./picture.js";
import { follow } from "./stream.js";

const MOST_SIGNS = 24;
const MOST_CROPS = 100;
const UNKNOWN_BECAUSE = {
  no_sign_yet: "No limit sign seen yet.",
  ended: "A sign ended the last limit.",
  expired: "The last limit is too old.",
  blind: "Blind for too long.",
  ambiguous: "It is not sure which limit binds this vehicle.",
  unread_sign: "A limit sign could not be read.",
  turned: "The vehicle has turned.",
};
const byId = (id) => document.getElementById(id);
const cards = new Map();
const crops = new Map();
let cameraSize, decoding = false;

function element(tag, children = [], className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function trim(map, most, removed = () => {}) {
  for (const [key, value] of [...map].slice(0, -most)) {
    map.delete(key);
    removed(value);
  }
}

async function showFrame({ frame, preview }) {
  byId("no-picture").textContent = preview.why ?? "";
  const size = preview.jpeg ? preview.size : preview.why && cameraSize;
  if (decoding || !size?.[0]) return;
  decoding = true;
  try {
    const image = preview.jpeg && Object.assign(new Image(), { src: jpegUrl(preview.jpeg) });
    await image?.decode();
    draw(frame, preview.regions, image, size);
    byId("frame").textContent = `frame ${frame.frame}, ${frame.status}`;
  } finally {
    decoding = false;
  }
}

function showLimit(limit, why = limit.unlimited ? "The law sets no limit here." : (UNKNOWN_BECAUSE[limit.reason] ?? "")) {
  const known = limit.value !== null;
  byId("limit-value").textContent = limit.value ?? "?";
  byId("limit-value").className = known ? "" : "unknown";
  byId("limit-state").textContent = known ? `${limit.value} ${limit.unit ?? "(unit unknown)"}` : "Unknown";
  const origin = `${limit.state === "remembered" ? "Remembered; last" : "Last"} seen ${Math.round(limit.age_s)} s ago; basis: ${limit.basis}.${limit.overspeed ? " Too fast." : ""}`;
  const conditional = limit.conditional.map((other) => ` Also ${nameOf({ ...other, kind: "limit" })}.`);
  byId("limit-detail").textContent = (known ? origin : why) + conditional.join("");
}

function showSign(sign) {
  const key = `${sign.run} ${sign.id}`;
  if (!cards.has(key)) {
    cards.set(key, { item: element("li"), image: element("img"), time: new Date().toLocaleTimeString() });
    byId("signs").prepend(cards.get(key).item);
    trim(cards, MOST_SIGNS, (card) => card.item.remove());
  }
  const card = Object.assign(cards.get(key), { track: `${sign.run} ${sign.track}` });
  card.image.alt = nameOf(sign);
  if (crops.has(card.track)) card.image.src = crops.get(card.track);
  card.item.replaceChildren(
    card.image,
    element("strong", [nameOf(sign)]),
    element("p", [sign.value === null ? (sign.text ?? "") : ""]),
    element("p", [`${card.time}, ${Math.round(100 * sign.confidence)}%`], "quiet"),
  );
}

function showCrop(crop) {
  const track = `${crop.run} ${crop.track}`;
  crops.set(track, jpegUrl(crop.jpeg));
  trim(crops, MOST_CROPS);
  for (const card of cards.values()) if (card.track === track) card.image.src = jpegUrl(crop.jpeg);
}

function stageRow(name, stage, health) {
  const budget = { every_frame: health.budget_ms, detection: health.key_interval_ms }[stage.role];
  const { p50_ms: median, p99_ms: worst } = stage.times;
  const meter = { max: 1, low: 0.7, high: 0.999, optimum: 0, value: budget ? worst / budget : 0 };
  const notes = [stage.state !== "running" && spaced(stage.state), stage.restarts && `restarts: ${stage.restarts}`];
  const cells = [
    [name, ...notes.filter(Boolean)].join(", "),
    median.toFixed(1),
    worst.toFixed(1),
    budget || "",
    budget ? Object.assign(element("meter"), meter) : "",
  ];
  return element("tr", cells.map((cell) => element("td", [cell])), stage.state === "running" ? "" : "bad");
}

function showHealth(health) {
  const { camera, recording, hints } = health;
  const counts = (named) => Object.entries(named).filter(([, n]) => n).map(([name, n]) => `${n} ${spaced(name)}`).join(", ");
  const detail = (part) => (part.detail ? ` (${part.detail})` : "");
  const facts = [
    ["Camera", `${camera.state}, ${camera.width}×${camera.height}${camera.state === "ok" ? "" : detail(camera)}`, camera.state !== "ok"],
    ["Frames", counts(health.frames) || "none"],
    ["Load", `level ${health.shed_level}; shed: ${counts(health.shed) || "nothing"}`, health.shed_level > 0],
    ["Inference", [health.provider, ...health.degraded].join("; "), health.degraded.length > 0],
    ...Object.entries(health.outputs).map(([name, output]) => [spaced(name), output.ok ? "ok" : `failing${detail(output)}`, !output.ok]),
    ...Object.entries(health.inputs).map(([name, input]) => [`${name} input`, spaced(input.state) + (input.state === "ok" ? "" : detail(input)), input.state !== "ok"]),
    recording
      ? ["Recording", `${recording.state}${detail(recording)}; ${recording.frames} frames, ${recording.dropped_frames} dropped`, recording.state === "stopped"]
      : ["Recording", "off"],
    hints && ["Hints", `fresh: ${hints.fresh.join(", ") || "none"}; ${hints.stale + hints.malformed + hints.excess} dropped${detail(hints)}`],
    ["Running for", `${Math.floor(health.uptime_s / 60)} min ${Math.floor(health.uptime_s % 60)} s`],
  ].filter(Boolean);
  byId("health").replaceChildren(...facts.flatMap(([name, fact, bad]) => [element("dt", [name]), element("dd", [fact], bad ? "bad" : "")]));
  byId("stages").replaceChildren(...Object.entries(health.stages).map(([name, stage]) => stageRow(name, stage, health)));
  byId("status").textContent = health.blind ? `Blind: signs may pass unseen (camera ${camera.state})` : "Seeing";
  byId("status").className = health.blind ? "bad" : "";
  document.body.className = "";
  if (!["ok", "frozen", "black", "covered"].includes(camera.state)) byId("no-picture").textContent = `The camera is ${camera.state}.`;
  cameraSize = [camera.width, camera.height];
}

function showSilence(why) {
  document.body.className = "stale";
  byId("status").textContent = why;
  byId("no-picture").textContent = "";
  showLimit({ value: null, conditional: [] }, "No word from the service.");
}

follow("updates", { frame: showFrame, limit: showLimit, sign: showSign, crop: showCrop, health: showHealth, silence: showSilence });
