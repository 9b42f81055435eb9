// The recent signs. signtrack view keeps them, so they outlive a reload.

import { byId, element, jpegUrl } from "./dom.js";
import { ARROWS, nameOf, spaced } from "./words.js";

const cards = new Map();
let limitsCard;

export const heldVersions = () => [...cards.values()].map((card) => card.version).join(" ");

function direction({ text, arrow }) {
  return element("p", [element("span", [ARROWS[arrow]], { role: "img", ariaLabel: spaced(arrow) }), " ", element("bdi", [text])]);
}

function itemOf({ sign, jpeg, age_s: ageS }, askedAt) {
  const pointedTo = sign.directions.map(({ text }) => text);
  const isNamedInFull = sign.value !== null || sign.measure;
  const lines = isNamedInFull ? [] : (sign.text ?? "").split("\n").filter((line) => line && !pointedTo.includes(line));
  const time = new Date(Date.now() - (performance.now() - askedAt) - 1000 * ageS).toLocaleTimeString();
  return element("li", [
    jpeg ? element("img", [], { src: jpegUrl(jpeg), alt: nameOf(sign) }) : element("div", ["No picture"], { className: "no-crop" }),
    element("strong", [nameOf(sign)]),
    ...lines.map((line) => element("p", [line])),
    ...sign.directions.map(direction),
    ...[time, `${Math.round(100 * sign.confidence)}% sure`].map((fact) => element("p", [fact], { className: "quiet" })),
  ]);
}

function fill(list, items) {
  if (items.length !== list.children.length || items.some((item, index) => item !== list.children[index])) list.replaceChildren(...items);
}

export function showCards({ order, card: arrived }, askedAt) {
  if (arrived) cards.set(arrived.key, { ...arrived, item: itemOf(arrived, askedAt) });
  for (const key of cards.keys()) if (!order.includes(key)) cards.delete(key);
  const inOrder = order.filter((key) => cards.has(key)).map((key) => cards.get(key));
  fill(byId("signs"), inOrder.filter(({ sign }) => sign.kind !== "text").map(({ item }) => item));
  fill(byId("lettering"), inOrder.filter(({ sign }) => sign.kind === "text").map(({ item }) => item));
  showLimitsCard(limitsCard);
}

// Marks the card of the sign that set the limit in force, and puts its picture beside the limit.
export function showLimitsCard(key) {
  limitsCard = key;
  for (const card of cards.values()) card.item.classList.toggle("in-force", card.key === key);
  const [image, jpeg] = [byId("limit-sign"), cards.get(key)?.jpeg];
  image.hidden = !jpeg;
  if (jpeg && image.src !== jpegUrl(jpeg)) image.src = jpegUrl(jpeg);
}
