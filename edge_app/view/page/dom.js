// Text from the service came from whatever was in view. It goes into text nodes and onto the canvas, never into markup.

export const byId = (id) => document.getElementById(id);
export const jpegUrl = (base64) => `data:image/jpeg;base64,${base64}`;

export function element(tag, children = [], properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Only if it differs, or a screen reader would say it again.
export function write(id, text) {
  if (byId(id).textContent !== String(text)) byId(id).textContent = text;
}
