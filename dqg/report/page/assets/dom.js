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
