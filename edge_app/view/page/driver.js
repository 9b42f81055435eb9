// The driver's page: the limit, the speed and a warning. "Unknown" is grey, and a fault is amber.

import { write } from "./dom.js";
import { OLD_MS, follow } from "./stream.js";
import { spaced } from "./words.js";

const PER_MPS = { "km/h": 3.6, mph: 2.23694 };
const MARKS = { unknown: "?", unlimited: "", fault: "!" };
let unit = "km/h", newest = null;

function show(look, texts) {
  document.body.className = look;
  const all = { limit: MARKS[look], speed: "–", unit, warning: "", also: "", ...texts };
  for (const [id, text] of Object.entries(all)) write(id, text);
}

function showLimit(limit) {
  unit = limit.unit ?? unit;
  const undecided = limit.conditional.filter((other) => other.applies === null);
  const texts = {
    speed: limit.speed_mps === null ? "–" : Math.round(Math.abs(limit.speed_mps) * PER_MPS[unit]),
    also: undecided.map((other) => `${other.value} ${spaced(other.conditions.join(", "))}`).join(" · "),
    warning: limit.overspeed ? "Too fast" : limit.blind ? "The camera cannot see" : "",
  };
  if (limit.value !== null) show(limit.overspeed ? "overspeed" : "known", { ...texts, limit: limit.value });
  else show(limit.unlimited ? "unlimited" : limit.blind ? "fault" : "unknown", texts);
}

function showIfFresh(ageMs) {
  if (!newest) show("fault", { warning: "No word from SignTrack" });
  else if (ageMs > OLD_MS) show("fault", { warning: "The link is too slow" });
  else showLimit(newest);
}

// Browsers allow both only after a touch.
document.addEventListener("click", () => {
  document.documentElement.requestFullscreen?.().catch(() => {});
  navigator.wakeLock?.request().catch(() => {});
});
follow("limits", {
  limit: ({ limit }) => (newest = limit),
  silence: () => {
    newest = null;
    showIfFresh();
  },
  age: showIfFresh,
});
