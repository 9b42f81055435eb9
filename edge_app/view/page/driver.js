// The driver's page: the limit, the speed and a warning. "Unknown" is grey, and a fault is amber.

import { follow } from "./stream.js";

const PER_MPS = { "km/h": 3.6, mph: 2.23694 };
const MARKS = { unknown: "?", unlimited: "", fault: "!" };
let unit = "km/h";

function show(look, texts) {
  document.body.className = look;
  const all = { limit: MARKS[look], speed: "–", unit, warning: "", also: "", ...texts };
  for (const [id, text] of Object.entries(all)) {
    const element = document.getElementById(id);
    if (element.textContent !== String(text)) element.textContent = text; // or an alert is read out again
  }
}

function showLimit(limit) {
  unit = limit.unit ?? unit;
  const undecided = limit.conditional.filter((other) => other.applies === null);
  const texts = {
    speed: limit.speed_mps === null ? "–" : Math.round(Math.abs(limit.speed_mps) * PER_MPS[unit]),
    also: undecided.map((other) => `${other.value} ${other.conditions.join(", ").replaceAll("_", " ")}`).join(" · "),
    warning: limit.overspeed ? "Too fast" : limit.blind ? "The camera cannot see" : "",
  };
  if (limit.value !== null) show(limit.overspeed ? "overspeed" : "known", { ...texts, limit: limit.value });
  else show(limit.unlimited ? "unlimited" : limit.blind ? "fault" : "unknown", texts);
}

// Browsers allow both only after a touch.
document.addEventListener("click", () => {
  document.documentElement.requestFullscreen?.().catch(() => {});
  navigator.wakeLock?.request().catch(() => {});
});
follow("limits", { limit: showLimit, silence: () => show("fault", { warning: "No word from SignTrack" }) });
