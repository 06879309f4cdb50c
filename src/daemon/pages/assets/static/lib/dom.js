// Elements are built and updated node by node. No text is ever parsed as markup.

const SVG_TAGS = new Set(["svg", "path"]);
const HANDLERS = ["onclick", "oninput", "onkeydown", "onpointerleave", "onpointermove", "onsubmit"];

const isShown = (child) => child !== null && child !== undefined && child !== false && child !== "";

/** `h("a.link", {href}, ...children)`. Lists are flattened; false and null are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length > 0) element.setAttribute("class", classes.join(" "));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (isShown(value)) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (isShown(child)) element.append(child);
  return element;
}

function copyAttributes(shown, fresh) {
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const name of fresh.getAttributeNames()) {
    const value = fresh.getAttribute(name);
    if (shown.getAttribute(name) === value) continue;
    // The content security policy forbids setting that attribute.
    if (name === "style") shown.style.cssText = value;
    else shown.setAttribute(name, value);
  }
  for (const name of HANDLERS) if (shown[name] !== fresh[name]) shown[name] = fresh[name];
}

/**
 * Makes the children of `shown` like those of `fresh`. Elements are kept, and with them the focus,
 * the selection and what has been typed, unless their tag or `data-key` differs.
 */
export function patch(shown, fresh) {
  let old = shown.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    const next = old?.nextSibling;
    if (!old) {
      shown.append(wanted);
    } else if (old.nodeName !== wanted.nodeName || old.dataset?.key !== wanted.dataset?.key) {
      old.replaceWith(wanted);
    } else if (old.nodeType === Node.TEXT_NODE) {
      if (old.data !== wanted.data) old.data = wanted.data;
    } else {
      copyAttributes(old, wanted);
      patch(old, wanted);
    }
    old = next;
  }
  while (old) {
    const next = old.nextSibling;
    old.remove();
    old = next;
  }
}
