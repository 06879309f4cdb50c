// The Overview tab.

import { Chart, throughputChart } from "../lib/chart.js";
import { h } from "../lib/dom.js";
import { count, latency, perSecond, plural } from "../lib/format.js";
import { percentiles, rate } from "../lib/series.js";
import { spaceStat } from "../lib/space.js";
import { literal } from "../lib/text.js";
import { facts, row, stat } from "../lib/widgets.js";
import { balancerCard } from "./balancer.js";
import { capacityCard, savingsStat } from "./capacity.js";
import { clusterHealth } from "./health.js";
import { heatMap } from "./heat-map.js";
import { membersCard } from "./members.js";
import { isHeardFrom } from "./node-state.js";
import { recordRepair, repairCard } from "./repair.js";
import { isInCharge, roleNotice, safeModeNotice } from "./standing.js";

const CHARTS = [
  throughputChart(({ DataNodes }) => DataNodes.Nodes.filter(isHeardFrom)),
  new Chart("Calls", perSecond, [
    rate("All", ({ Rpc }) => Rpc.Calls.Count),
    rate("Failed", ({ Rpc }) => Rpc.Failures),
  ]),
  new Chart(
    "Call latency",
    latency,
    percentiles(({ Rpc }) => [Rpc.Calls]),
  ),
];

export function recordOverview(beans) {
  for (const chart of CHARTS) chart.record(beans);
  recordRepair(beans);
}

function nodesStat(nodes) {
  const live = nodes.filter(isHeardFrom);
  const racks = new Set(live.map((node) => node.Rack)).size;
  return stat(
    "Live DataNodes",
    `${count(live.length)} of ${count(nodes.length)}`,
    `in ${plural(racks, "rack")}`,
  );
}

const namespaceStats = ({ Inodes, OpenFiles, Blocks, BlockGroups }) => [
  stat("Files and directories", count(Inodes), `${count(OpenFiles)} being written`),
  stat("Blocks", count(Blocks + BlockGroups), `${count(BlockGroups)} erasure-coded`),
];

const identity = ({ ClusterId, BlockPoolId, RpcAddress, AppliedTxId }) =>
  h(
    "div.across.muted",
    facts(
      ["Cluster", literal(ClusterId)],
      ["Block pool", literal(BlockPoolId)],
      ["RPC address", literal(RpcAddress)],
      ["Last edit", count(AppliedTxId)],
    ),
  );

export function overview(beans) {
  const { NameNode, Storage, DataNodes } = beans;
  const role = roleNotice(beans, "Files, the health of blocks, repair and balancing are shown");
  if (NameNode.Role === "starting") return [h("div.stack", role), membersCard(NameNode)];
  const inCharge = isInCharge(NameNode);
  return [
    h("div.stack", role, safeModeNotice(beans), !role && clusterHealth(beans)),
    row(
      "stats",
      spaceStat(Storage),
      inCharge && savingsStat(Storage),
      nodesStat(DataNodes.Nodes),
      !role && namespaceStats(NameNode),
    ),
    row(
      "even",
      CHARTS.map((chart) => chart.draw()),
    ),
    row("lopsided", heatMap(DataNodes.Nodes), membersCard(NameNode)),
    row(
      "even",
      capacityCard(Storage, inCharge),
      inCharge && [repairCard(beans), balancerCard(beans.Balancer)],
    ),
    identity(NameNode),
  ];
}
