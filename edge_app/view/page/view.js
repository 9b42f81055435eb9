// The full page: the limit and why, the picture, health and the recent signs. Whatever is old says so.

import { heldVersions, showCards, showLimitsCard } from "./cards.js";
import { byId, element, jpegUrl, write } from "./dom.js";
import { keepAsking } from "./glimpses.js";
import { offerMark } from "./mark.js";
import { draw } from "./picture.js";
import { OLD_MS, follow } from "./stream.js";
import { conditionsOf, speedOf } from "./words.js";

const APPLIES = { true: "which binds this vehicle now", false: "which does not bind this vehicle now", null: "which may bind this vehicle" };
const PICTURE_CHECK_MS = 250;
const LONGEST_COUNTED_MS = 120000;
let silence = "Connecting…", health, picture = { frame: -1 };

const seconds = (ms) => `${Math.round(ms / 1000)} s`;

function showLimit({ limit, why, card }) {
  const known = limit.value !== null;
  write("limit-value", limit.unlimited ? "" : (limit.value ?? "?"));
  byId("limit-value").className = known ? "" : limit.unlimited ? "unlimited" : "unknown";
  write("limit-state", known ? speedOf(limit) : limit.unlimited ? "No limit" : "Unknown");
  const others = limit.conditional.map((other) => `Also ${[speedOf(other), ...conditionsOf(other)].join(", ")}, ${APPLIES[other.applies]}.`);
  write("limit-detail", [why, ...others].join(" "));
  write("overspeed", limit.overspeed ? "Too fast" : "");
  showLimitsCard(card);
}

function stageItem([name, text, share, isBad]) {
  const meter = { low: 0.7, high: 0.999, optimum: 0, value: share ?? 0, hidden: share === null, ariaLabel: `${name}, share of its budget` };
  return element("li", [element("span", [name]), element("small", [text]), element("meter", [], meter)], { className: isBad ? "bad" : "" });
}

function showHealth(panel) {
  [health, silence] = [panel, null];
  offerMark(health.recording_run);
  const fact = ([name, text, isBad]) => element("div", [element("dt", [name]), element("dd", [text], { className: isBad ? "bad" : "" })]);
  byId("health").replaceChildren(...health.facts.map(fact));
  write("left-out", health.left_out && `Left out so far: ${health.left_out}.`);
  byId("stages").replaceChildren(...health.stages.map(stageItem));
}

function showSilence(why) {
  silence = why;
  showLimit({ limit: { value: null, conditional: [] }, why: "No word from the service." });
  showStatus(0);
}

function showStatus(ageMs) {
  const isOld = ageMs > OLD_MS;
  const blind = health?.why_blind && `Blind: ${health.why_blind}. Signs may pass unseen.`;
  const trouble = silence ?? (isOld ? "The link is slow: this page is out of date." : blind);
  write("status", trouble || "Seeing");
  byId("status").className = trouble ? "bad" : "";
  document.body.className = silence || isOld ? "stale" : "";
  write("limit-age", isOld && !silence ? `As it was ${seconds(ageMs)} ago` : "");
}

function showPictureAge() {
  const ageMs = performance.now() - picture.takenAt;
  const age = ageMs > LONGEST_COUNTED_MS ? "over 2 min" : seconds(ageMs);
  byId("screen").classList.toggle("old", ageMs > OLD_MS);
  write("no-picture", [picture.why, ageMs > OLD_MS && `This picture is ${age} old.`].filter(Boolean).join(" "));
}

async function showPicture({ frame, preview, age_s: ageS }, askedAt) {
  picture.why = preview.why;
  const size = preview.jpeg ? preview.size : preview.why && health?.camera_size;
  if (!size?.[0]) return;
  const image = preview.jpeg && Object.assign(new Image(), { src: jpegUrl(preview.jpeg) });
  await image?.decode();
  draw(frame, preview.regions, image, size);
  picture = { frame: frame.frame, takenAt: askedAt - 1000 * ageS, why: preview.why };
  write("frame", `frame ${frame.frame}, ${frame.status}`);
}

async function showGlimpse(glimpse, askedAt) {
  showCards(glimpse, askedAt);
  if (glimpse.picture) await showPicture(glimpse.picture, askedAt);
  showPictureAge();
}

follow("updates", { limit: showLimit, health: showHealth, silence: showSilence, age: showStatus });
keepAsking(() => ({ shown: picture.frame, cards: heldVersions() }), showGlimpse);
setInterval(showPictureAge, PICTURE_CHECK_MS);
