// The DataNodes tab.

import { h } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { diskTable } from "../lib/space.js";
import { literal } from "../lib/text.js";
import { card, daemonLink, facts, remark } from "../lib/widgets.js";
import { chosenNode, heatMap } from "./heat-map.js";
import { isHeardFrom } from "./node-state.js";
import { conditionBadge, nodeTable } from "./node-table.js";
import { roleNotice, safeModeNotice } from "./standing.js";

const details = (node) =>
  card(
    "Chosen node",
    h(
      "div.across",
      facts(
        ["Node", daemonLink(node.Host, node.HttpAddress)],
        ["State", conditionBadge(node)],
        ["Address", literal(node.Address)],
        ["Rack", literal(node.Rack)],
        ["Last contact", duration(node.LastContactSeconds)],
        ["UUID", literal(node.Uuid)],
      ),
    ),
    isHeardFrom(node) ? diskTable(node.Disks) : remark("The state of its disks is not known."),
  );

export function dataNodesTab(beans) {
  const nodes = beans.DataNodes.Nodes;
  const chosen = chosenNode(nodes);
  return [
    h(
      "div.stack",
      roleNotice(beans, "Decommission and maintenance end only"),
      safeModeNotice(beans),
    ),
    h("div.stack", heatMap(nodes), chosen && details(chosen)),
    nodeTable(nodes),
  ];
}
