// The frame of every page, and the loop that keeps it current.

import { h, patch } from "./dom.js";
import { duration, timeOfDay } from "./format.js";
import { readBeans } from "./requests.js";
import { escaped, literal } from "./text.js";
import { themeButton } from "./theme.js";
import { notice } from "./widgets.js";

export const POLL_MILLIS = 2000;

let page;
let beans = null;
let failure = null;
let answeredAt = null;
let drawIsDue = false;

function header() {
  const link = ({ label, href, current }) =>
    h("a", { href, "aria-current": current && "page" }, label);
  return h(
    "header",
    h("a.brand", { href: "./" }, h("img", { src: "static/icon.svg", alt: "" }), "Weft"),
    h("h1", page.kind, " ", beans && h("span.muted", literal(beans.Daemon.Host))),
    h("nav", { "aria-label": "Pages" }, page.links?.().map(link)),
    h("span.muted.updated", beans && `Live, ${timeOfDay(answeredAt)}`),
    themeButton(),
  );
}

function footer() {
  const daemon = beans?.Daemon;
  return h(
    "footer",
    h("span", daemon && `Weft ${daemon.Version}, up for ${duration(daemon.UptimeMillis / 1000)}`),
    ["jmx", "metrics", "health"].map((route) => h("a", { href: route }, `/${route}`)),
  );
}

function unreachable() {
  const since = answeredAt && ` Its last answer came at ${timeOfDay(answeredAt)}.`;
  return notice(
    "bad",
    `This ${page.kind} cannot be reached`,
    h("p", literal(failure.message), since, " The figures return as soon as it does."),
  );
}

function draw() {
  drawIsDue = false;
  const content = beans ? page.draw(beans) : failure && unreachable();
  patch(document.body, h("div", header(), h("main", content), footer()));
  const subject = beans ? page.title(beans) : failure && "Unreachable";
  document.title = escaped([subject, `Weft ${page.kind}`].filter(Boolean).join(" · "));
}

/** Call after changing anything that the page's `draw` reads. Calls within a frame count as one. */
export function redraw() {
  if (!drawIsDue) requestAnimationFrame(draw);
  drawIsDue = true;
}

async function poll() {
  [beans, failure] = await readBeans(page.beans ?? ["*"]).then(
    (answer) => [answer, null],
    (error) => [null, error],
  );
  setTimeout(poll, (beans && page.pollMillis?.(beans)) ?? POLL_MILLIS);
  if (beans) {
    answeredAt = Date.now();
    page.onBeans(beans);
  }
  // A hidden tab has no frames, but its title shows.
  draw();
}

/**
 * `kind` names the daemon. `onBeans` hears each answer once; `draw` and `title` are given the last.
 * Optional: `links()`, the names of the `beans` to read, and `pollMillis(beans)`.
 */
export function showPage(description) {
  page = description;
  draw();
  poll();
}
