// One block or group, drawn as its pieces on their nodes in their racks.

import { h } from "../lib/dom.js";
import { bytes, count } from "../lib/format.js";
import { byRack, escaped, literal } from "../lib/text.js";
import { badge, muted } from "../lib/widgets.js";

const HEALTH = {
  healthy: ["good", "Whole"],
  open: ["info", "Being written"],
  misplaced: ["warn", "Badly placed"],
  degraded: ["warn", "Lacks pieces"],
  missing: ["bad", "Missing"],
  corrupt: ["bad", "Corrupt"],
};

const STATE_NOTES = {
  leaving: "node leaving",
  maintenance: "in maintenance",
  excess: "surplus",
  corrupt: "corrupt",
  dead: "node is dead",
  missing: "missing",
};

/** `[look, label]` */
function roleOf(index, policy) {
  if (!policy) return ["replica", "R"];
  const parity = index - policy.dataUnits;
  return parity < 0 ? ["data", `D${index}`] : ["parity", `P${parity}`];
}

function piece({ index, state, host, address, disk }, policy) {
  const [look, label] = roleOf(index, policy);
  return h(
    `li.piece.${state}`,
    { title: host && escaped(`${host} (${address}), disk ${disk}`) },
    h(`b.${look}`, label),
    h("span", host && literal(host), state in STATE_NOTES && h("em", STATE_NOTES[state])),
  );
}

/** The lacking pieces that are not drawn already, as corrupt or on a dead node. */
function nowhere({ lacking, pieces }) {
  const left = [...lacking];
  for (const { index, state } of pieces) {
    const at = ["corrupt", "dead"].includes(state) ? left.indexOf(index) : -1;
    if (at >= 0) left.splice(at, 1);
  }
  return left.map((index) => ({ index, state: "missing" }));
}

export function blockDrawing(block, policy) {
  const group = (selector, title, pieces) =>
    h(
      selector,
      h("h4", title),
      h(
        "ul",
        pieces.map((held) => piece(held, policy)),
      ),
    );
  const lost = nowhere(block);
  const isShort = block.lacking.length > 0;
  return h(
    "article.block",
    h(
      "div.about",
      h(
        "h3",
        `${policy ? "Group" : "Block"} ${count(block.index)}`,
        badge(...HEALTH[block.health]),
      ),
      muted(`${bytes(block.length)} at ${bytes(block.offset)}`),
      isShort && muted(`${block.sound} of ${block.expected} pieces; reading takes ${block.needed}`),
      h("code.muted", block.name),
    ),
    h(
      "div.racks",
      byRack(block.pieces, (held) => held.rack).map(([rack, pieces]) =>
        group("div.rack", literal(rack), pieces),
      ),
      lost.length > 0 && group("div.rack.nowhere", "Nowhere", lost),
    ),
  );
}

export function pieceLegend(policy) {
  const sample = (state, look, label, text) => h(`li.piece.${state}`, h(`b.${look}`, label), text);
  return h(
    "ul.key",
    policy
      ? [sample("live", "data", "D", "Data"), sample("live", "parity", "P", "Parity")]
      : sample("live", "replica", "R", "Replica"),
    sample("missing", ...(policy ? ["data", "D"] : ["replica", "R"]), "Lost or corrupt"),
  );
}
