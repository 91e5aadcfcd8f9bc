// The scripts are joined into one, in the order that render.py gives.
"use strict";

const byId = (id) => document.getElementById(id);

// Children are elements or strings. A string is never read as markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child != null));
  return element;
}

const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const fixed = (value, digits) => value.toFixed(digits).replace("-", "−");
const numeral = (text) => make("span", { className: "number" }, text);
const least = (items, cost) => items.reduce((best, item) => (cost(item) < cost(best) ? item : best), items[0]);

// The item that is nearest above (-1) or below (1) another on the screen.
function nearestVertically(items, from, direction) {
  const here = from.getBoundingClientRect();
  const ahead = items
    .map((item) => ({ item, box: item.getBoundingClientRect() }))
    .filter(({ box }) => direction * (box.top - here.top) > 8);
  return least(ahead, ({ box }) => 20 * Math.abs(box.top - here.top) + Math.abs(box.left - here.left))?.item;
}

// Makes a container's items a single stop for Tab. The arrow keys, Home and End move among them,
// and Enter or Space clicks one. Call it again whenever the items have changed.
function oneTabStop(container, selector) {
  const items = [...container.querySelectorAll(selector)];
  const stopAt = (stop) => items.forEach((item) => (item.tabIndex = item === stop ? 0 : -1));
  stopAt(items[0]);
  items.forEach((item) => (item.onfocus = () => stopAt(item)));
  container.onkeydown = (event) => {
    const at = items.indexOf(event.target);
    const keys = {
      ArrowLeft: () => items[at - 1]?.focus(),
      ArrowRight: () => items[at + 1]?.focus(),
      ArrowUp: () => nearestVertically(items, items[at], -1)?.focus(),
      ArrowDown: () => nearestVertically(items, items[at], 1)?.focus(),
      Home: () => items[0].focus(),
      End: () => items.at(-1).focus(),
      Enter: () => items[at].click(),
      " ": () => items[at].click(),
    };
    if (at >= 0) handleKey(event, keys);
  };
}

// With a modifier, a key is the browser's: Alt and the left arrow go back, for example.
function handleKey(event, keys) {
  if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  keys[event.key]();
}

// Calls `read` with the item that the mouse, a finger or the keyboard has reached.
function onReach(container, selector, read) {
  for (const type of ["mouseover", "click", "focusin"]) {
    container.addEventListener(type, ({ target }) => {
      const item = target.closest(selector);
      if (item) read(item);
    });
  }
}
