// Builds elements. Strings only ever become text nodes, so stored markup stays text.

const TOAST_MS = 5000;
// Controls, and the marks that reorder text. Tabs and line ends stay.
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export const $ = (id) => document.getElementById(id);

export const visible = (text) =>
  text.replace(UNSEEN, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function fill(element, ...children) {
  const present = children.flat(Infinity).filter(Boolean);
  element.replaceChildren(...present.map((each) => (each instanceof Node ? each : visible(each))));
  return element;
}

/** `h("p.note", {title}, ...children)`. The properties are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, children);
}

export const button = (label, onclick, style = "") =>
  h(`button${style}`, { type: "button", onclick }, label);

export const section = (title, children) => children.length > 0 && [h("h3", title), children];

export const empty = (title, ...advice) => h("div.empty", h("b", title), h("p", advice));

export const tiles = (entries) =>
  h(
    "div.tiles",
    entries.map(([label, value]) => h("div", h("b", value.toLocaleString()), h("span", label))),
  );

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

export function shorten(text, most) {
  const characters = [...text.slice(0, 2 * most + 2)];
  if (characters.length <= most) return text;
  return `${characters
    .slice(0, most)
    .join("")
    .replace(/\s+\S{0,12}$/, "")}…`;
}

// In UTC, as the memory reads a date with no zone.
export const day = (time) =>
  new Date(time).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });

export const fullName = ({ name, namespace }) => (namespace ? `${namespace}:${name}` : name);

/** `CAUSE_RECALLED` gives `recalled`. */
export const word = (constant) => constant.split("_").at(-1).toLowerCase();

let toastTimer;

export function toast(text) {
  fill($("toast"), text).hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), TOAST_MS);
}
