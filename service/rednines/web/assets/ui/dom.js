// Text reaches the page as text nodes only, so a name can never become markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const forReaders = (text) => html("span", { class: "for-readers" }, text);

export const forEyes = (className, ...children) =>
  html("span", { class: className, "aria-hidden": "true" }, ...children);

export const all = (selector) => [...document.querySelectorAll(selector)];

/** Sets the text only if it differs, so that a screen reader does not say it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Gives `parent` one child per key. Existing children are reused, to keep focus and animation. */
export function keepChildren(parent, keys, make) {
  const kept = new Map();
  for (const child of [...parent.children]) {
    if (keys.includes(child.dataset.key)) kept.set(child.dataset.key, child);
    else child.remove();
  }
  return keys.map((key, index) => {
    const child = kept.get(key) ?? make(index);
    child.dataset.key = key;
    if (parent.children[index] !== child)
      parent.insertBefore(child, parent.children[index] ?? null);
    return child;
  });
}
