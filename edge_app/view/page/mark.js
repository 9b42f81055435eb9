// "Mark this moment": asks the recorder to keep what happened just now.

import { byId, write } from "./dom.js";

const PATIENCE_MS = 15000;
const form = byId("mark");
let run;

// `recordingRun` is null while the service does not record.
export function offerMark(recordingRun) {
  run = recordingRun;
  form.hidden = !run;
}

async function mark(note) {
  const body = JSON.stringify({ run, note });
  const answer = await fetch("mark", { method: "POST", headers: { "Content-Type": "application/json" }, body, signal: AbortSignal.timeout(PATIENCE_MS) });
  return (await answer.json()).refusal;
}

function say(text, look) {
  write("marked", text);
  byId("marked").className = look;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { note, send } = form.elements;
  const time = new Date().toLocaleTimeString();
  send.disabled = true;
  say("Marking…", "quiet");
  try {
    const refusal = await mark(note.value);
    say(refusal ? `Not marked: ${refusal}.` : `Marked at ${time}.`, refusal ? "bad" : "good");
    if (!refusal) note.value = "";
  } catch {
    say("No answer from signtrack view, so it may not have been marked.", "bad");
  }
  send.disabled = false;
});
