// Signs in people's words.

const KINDS = {
  speed_limit_end: "end of limit", speed_advisory: "advised speed", speed_limit_ahead: "limit ahead", text: "lettering",
  guide: "guide sign", town_entry: "start of town", town_exit: "end of town", home_zone_end: "end of home zone",
  motorway_end: "end of motorway",
};
const CONDITIONS = { unread_plaque: "with a plaque that could not be read", unknown_plaque: "with a plaque that is not understood" };
export const ARROWS = { left: "←", up_left: "↖", up: "↑", up_right: "↗", right: "→", down_right: "↘", down: "↓", down_left: "↙" };

export const spaced = (name) => name.replaceAll("_", " ");
export const speedOf = ({ value, unit }) => `${value} ${unit ?? "(unit unknown)"}`;
export const conditionsOf = ({ conditions }) => conditions.map((name) => CONDITIONS[name] ?? spaced(name));

export function nameOf(sign) {
  const number = sign.value !== null ? sign : sign.measure;
  const name = (KINDS[sign.kind] ?? spaced(sign.kind)) + (number ? ` ${speedOf(number)}` : "");
  return [name, ...conditionsOf(sign)].join(", ");
}
