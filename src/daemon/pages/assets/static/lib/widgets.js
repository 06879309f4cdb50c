// The parts that pages are made of. A tone always has a sign and words beside its colour.

import { h } from "./dom.js";
import { percent } from "./format.js";
import { literal } from "./text.js";

const SIGNS = { good: "✓", info: "i", warn: "!", bad: "✕" };

const sign = (tone) => h("span.sign", { "aria-hidden": "true" }, SIGNS[tone]);

export const badge = (tone, ...text) => h(`span.badge.${tone}`, sign(tone), h("span", text));
export const muted = (...text) => h("span.muted", text);
export const remark = (...text) => h("p.muted", text);

export const notice = (tone, title, ...body) =>
  h(
    `section.notice.${tone}`,
    { role: "status", "data-key": "notice" },
    sign(tone),
    h("div", h("h2", title), body),
  );

/** `findings` are `[tone, ...text]`, or false. The worst of them sets the tone of the whole. */
export function verdict(findings, whenHealthy) {
  const found = ["bad", "warn"].flatMap((tone) => findings.filter((item) => item?.[0] === tone));
  if (found.length === 0) return notice("good", "Healthy", h("p", whenHealthy));
  const [[worst]] = found;
  return notice(
    worst,
    worst === "bad" ? "In trouble" : "Needs attention",
    h(
      "ul",
      found.map(([tone, ...text]) => h("li", badge(tone, text))),
    ),
  );
}

/** A finding for the daemon's own word on its health. */
export const ownProblem = ({ Daemon }) => !Daemon.Healthy && ["bad", literal(Daemon.Problem)];

export const card = (title, ...body) =>
  h("section.card", { "aria-label": title, "data-key": title }, h("h2", title), body);

/** `kind` is how the children share the width: `stats`, `even` or `lopsided`. */
export const row = (kind, ...children) => h(`div.row.${kind}`, children);

export const stat = (label, value, ...detail) =>
  h(
    "section.card.stat",
    { "aria-label": label },
    h("h2", label),
    h("strong", value),
    h("div.muted", detail),
  );

/** From `[label, value]` pairs, or false. */
export const facts = (...pairs) =>
  h(
    "dl",
    pairs.filter(Boolean).map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );

/** `parts` are `[look, share]`, and fill it from the left. */
export const bar = (label, ...parts) =>
  h(
    "span.bar",
    { role: "img", "aria-label": label },
    parts.map(([look, share]) => h(`i.${look}`, { "--share": share })),
  );

export const gauge = (share) =>
  h("span.gauge", bar(percent(share), ["first", share]), h("span", percent(share)));

/** A column has a `title` and a `cell(item)`; it may be `numeric`, and have a `heading` element. */
export function table(label, columns, items) {
  const tag = (name, column) => (column.numeric ? `${name}.numeric` : name);
  const heading = (column) =>
    h(
      tag("th", column),
      { scope: "col", "aria-sort": column.order },
      column.heading ?? column.title,
    );
  const cells = (item) => columns.map((column) => h(tag("td", column), column.cell(item)));
  return h(
    "div.scrolls",
    h(
      "table",
      { "aria-label": label },
      h("thead", h("tr", columns.map(heading))),
      h(
        "tbody",
        items.map((item) => h("tr", cells(item))),
      ),
    ),
  );
}

/** `choose` is called with one of the `options`. */
export const choice = (label, options, chosen, choose) =>
  h(
    "div.choice",
    { role: "group", "aria-label": label },
    options.map((option) =>
      h(
        "button",
        { "aria-pressed": `${option === chosen}`, onclick: () => choose(option) },
        option,
      ),
    ),
  );

/** A step that is false cannot be taken. Its button keeps the focus all the same. */
export function pager(text, previous, next) {
  const step = (label, go) =>
    h("button", { "aria-disabled": `${!go}`, onclick: go || null }, label);
  return h(
    "div.pager",
    muted(text),
    (previous || next) && [step("Previous", previous), step("Next", next)],
  );
}

/** A link to another daemon's page, if its HTTP address is known. */
export function daemonLink(text, address, path = "") {
  const href = `http://${address}/${path}`;
  return address && URL.canParse(href) ? h("a", { href }, literal(text)) : literal(text);
}
