"use strict";
const data = JSON.parse(document.getElementById("data").textContent);

// Strings become text nodes, so nothing in the data is ever read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) {
    if (child !== undefined && child !== null && child !== false) node.append(child);
  }
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const range = count => Array.from({length: count}, (_, index) => index);
const figure = (caption, drawing) => html("figure", {}, html("figcaption", {}, caption), drawing);
const label = (x, y, text, anchor = "start") => svg("text", {x, y, "text-anchor": anchor}, text);
