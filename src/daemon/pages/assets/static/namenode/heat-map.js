// Every DataNode as a tile, by rack. The map is one stop for Tab; arrow keys move within it.

import { h } from "../lib/dom.js";
import { count, percent, plural, shareOf } from "../lib/format.js";
import { redraw } from "../lib/page.js";
import { diskCell, heatCell, usedShare } from "../lib/space.js";
import { byRack, escaped, literal } from "../lib/text.js";
import { card, choice, remark } from "../lib/widgets.js";
import { compareNodes, isHeardFrom, nodeCondition, nodeKey } from "./node-state.js";

// With more, tiles are small and have no names, and disks are drawn only on request.
const MAX_NAMED_TILES = 60;

let chosenMeasure = null;
let chosenKey = null;

const spaceText = (node) => percent(usedShare(node));

function relativeToHighest(nodes, field) {
  const highest = nodes.reduce((most, node) => Math.max(most, node[field]), 1);
  return {
    cells: (node) => [heatCell(shareOf(node[field], highest))],
    text: (node) => count(node[field]),
    full: count(highest),
  };
}

const MEASURES = {
  Disks: () => ({ cells: (node) => node.Disks.map(diskCell), text: spaceText, full: "100% used" }),
  Space: () => ({
    cells: (node) => [heatCell(usedShare(node))],
    text: spaceText,
    full: "100% used",
  }),
  Replicas: (nodes) => relativeToHighest(nodes, "Replicas"),
  Transfers: (nodes) => relativeToHighest(nodes, "Transfers"),
};

export const chosenNode = (nodes) => nodes.find((node) => nodeKey(node) === chosenKey);

function choose(node) {
  chosenKey = nodeKey(node);
  location.hash = "tab-datanode";
  redraw();
  // Coming from the overview, the tile is a new one.
  requestAnimationFrame(() => document.querySelector('.tile[aria-pressed="true"]')?.focus());
}

function moveFocus(event) {
  const tiles = [...event.currentTarget.querySelectorAll(".tile")];
  const at = tiles.indexOf(event.target);
  const racks = [...event.currentTarget.querySelectorAll(".rack")];
  const rackAt = racks.indexOf(event.target.closest(".rack"));
  const target = {
    ArrowLeft: tiles[at - 1],
    ArrowRight: tiles[at + 1],
    ArrowUp: racks[rackAt - 1]?.querySelector(".tile"),
    ArrowDown: racks[rackAt + 1]?.querySelector(".tile"),
    Home: tiles[0],
    End: tiles.at(-1),
  }[event.key];
  if (!target) return;
  event.preventDefault();
  target.focus();
}

function tile(node, measure, { named, takesTab }) {
  const { tone, mark, text } = nodeCondition(node);
  const figure = isHeardFrom(node) ? measure.text(node) : "";
  const label = escaped(
    [`${node.Host} (${node.Address})`, text, figure].filter(Boolean).join(", "),
  );
  const attributes = {
    title: label,
    "aria-label": label,
    "aria-pressed": `${nodeKey(node) === chosenKey}`,
    tabindex: takesTab ? 0 : -1,
    onclick: () => choose(node),
  };
  return h(
    `button.tile.${tone}`,
    attributes,
    h("span.cells", isHeardFrom(node) ? measure.cells(node) : h("i.cell.void")),
    named && h("span.caption", literal(node.Host.split(/\.(?=\D)/)[0]), h("span.muted", figure)),
    mark && h("span.sign", mark),
  );
}

function legend(measure) {
  const mark = (tone, sign, text) => h(`span.badge.${tone}`, h("span.sign", sign), text);
  return h(
    "div.key",
    h("span.scale", "0", h("span.cells", [0.1, 0.3, 0.5, 0.7, 1].map(heatCell)), measure.full),
    mark("bad", "✕", "Dead"),
    mark("warn", "?", "Silent"),
    mark("warn", "!", "Disk trouble"),
    mark("info", "↓", "Out of service"),
  );
}

export function heatMap(nodes) {
  if (nodes.length === 0) return card("Nodes and disks", remark("No DataNode has registered."));
  const named = nodes.length <= MAX_NAMED_TILES;
  const measureName = chosenMeasure ?? (named ? "Disks" : "Space");
  const measure = MEASURES[measureName](nodes.filter(isHeardFrom));
  const racks = byRack(nodes.toSorted(compareNodes), (node) => node.Rack);
  const entrance = chosenNode(nodes) ?? racks[0][1][0];
  const rack = ([name, members]) =>
    h(
      "div.rack",
      { role: "group", "aria-label": escaped(name) },
      h("h3", literal(name), h("span.muted", plural(members.length, "node"))),
      h(
        "div.tiles",
        members.map((node) => tile(node, measure, { named, takesTab: node === entrance })),
      ),
    );
  return card(
    "Nodes and disks",
    choice("Measure", Object.keys(MEASURES), measureName, (name) => {
      chosenMeasure = name;
      redraw();
    }),
    h(`div.heat-map.${named ? "named" : "dense"}`, { onkeydown: moveFocus }, racks.map(rack)),
    legend(measure),
  );
}
