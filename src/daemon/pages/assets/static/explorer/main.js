import { h } from "../lib/dom.js";
import { redraw, showPage } from "../lib/page.js";
import { ask } from "../lib/requests.js";
import { literal } from "../lib/text.js";
import { notice, remark } from "../lib/widgets.js";
import { nameNodeLinks, roleNotice, safeModeNotice } from "../namenode/standing.js";
import { pathBar } from "./controls.js";
import { fileView } from "./file.js";
import { listing } from "./listing.js";
import { currentPlace, pathOf } from "./place.js";

const REFUSALS = { 403: "Permission denied", 404: "No such file or directory" };
// Each question is a line in the audit log.
const CALM_FILE_MILLIS = 30_000;

let isActive = false;
let latestQuestion = null;
/** A `place`, with the NameNode's `answer` about it or an `error`, and the time it came `at`. */
let shown = null;
/** Where the last search for unhealthy blocks has come to. */
let searched = null;

const pageKey = (place) => JSON.stringify(place);

function question(place) {
  const start = searched?.key === pageKey(place) ? searched.next : place.starts.at(-1);
  return {
    path: pathOf(place.names),
    ...(start !== undefined && { [typeof start === "number" ? "first" : "from"]: start }),
    unhealthy: place.onlyUnhealthy,
  };
}

async function load() {
  const place = currentPlace();
  const asked = (latestQuestion = ask("browse", question(place)));
  const outcome = await asked.then(
    (answer) => ({ answer }),
    (error) => ({ error }),
  );
  if (asked !== latestQuestion) return;
  latestQuestion = null;
  shown = { place, at: Date.now(), ...outcome };
  redraw();
  const { blocks, next } = outcome.answer ?? {};
  if (blocks?.length === 0 && next !== null) {
    searched = { key: pageKey(place), next };
    load();
  }
}

// Blocks move by themselves. A listing stays still under the pointer, and a refusal stands.
function isSettled() {
  if (!shown) return false;
  const { answer, error, at } = shown;
  if (document.hidden || answer?.entries || error?.status in REFUSALS) return true;
  const isCalm = !answer?.status.open && answer?.blocks.every(({ health }) => health === "healthy");
  return isCalm && Date.now() - at < CALM_FILE_MILLIS;
}

function content() {
  if (shown?.place.names.join("/") !== currentPlace().names.join("/")) return remark("Loading…");
  const { place, answer, error } = shown;
  if (error) {
    return notice(
      "warn",
      REFUSALS[error.status] ?? "This cannot be shown",
      h("p", literal(error.message)),
    );
  }
  return answer.entries ? listing(place, answer) : fileView(place, answer);
}

addEventListener("popstate", () => {
  searched = null;
  if (isActive) load();
  scrollTo(0, 0);
  redraw();
});
// The link that was followed is gone, and the keyboard needs somewhere to go on from.
addEventListener("hashchange", () => document.querySelector(".path-bar nav")?.focus());

showPage({
  kind: "NameNode",
  beans: ["Daemon", "NameNode"],
  links: () => nameNodeLinks("Files"),
  title: () => pathOf(currentPlace().names),
  onBeans({ NameNode }) {
    isActive = NameNode.Role === "active";
    if (!isActive) shown = null;
    else if (!latestQuestion && !isSettled()) load();
  },
  draw: (beans) => [
    h("div.stack", roleNotice(beans, "Files are shown"), safeModeNotice(beans)),
    isActive && [pathBar(currentPlace().names), content()],
  ],
});
