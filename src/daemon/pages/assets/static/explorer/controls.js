// The ways to another path or page.

import { h } from "../lib/dom.js";
import { literal } from "../lib/text.js";
import { linkTo, namesOf } from "./place.js";

/** A field that hands `go` its text on Enter. */
export function jumpField(label, attributes, go) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(event.target.querySelector("input").value);
    event.target.reset();
  };
  return h(
    "form",
    { onsubmit },
    h("input", { "aria-label": label, placeholder: label, ...attributes }),
  );
}

export function pathBar(names) {
  const crumb = (name, i) => [
    i > 0 && h("span.muted", "/"),
    h("a", { href: linkTo(names.slice(0, i + 1)) }, literal(name)),
  ];
  const goToPath = (text) => {
    location.hash = linkTo([...(text.startsWith("/") ? [] : names), ...namesOf(text)]);
  };
  return h(
    "div.path-bar",
    h(
      "nav",
      { "aria-label": "Path", tabindex: -1 },
      h("a", { href: "#/", "aria-label": "The root" }, "/"),
      names.map(crumb),
    ),
    jumpField("Go to a path", { spellcheck: "false" }, goToPath),
  );
}
