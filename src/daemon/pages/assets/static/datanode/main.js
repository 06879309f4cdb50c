import { Chart, throughputChart } from "../lib/chart.js";
import { h } from "../lib/dom.js";
import { bytes, count, latency, plural } from "../lib/format.js";
import { showPage } from "../lib/page.js";
import { percentiles } from "../lib/series.js";
import { diskCondition, diskTable, spaceStat } from "../lib/space.js";
import { literal } from "../lib/text.js";
import { badge, card, facts, ownProblem, row, stat, table, verdict } from "../lib/widgets.js";
import { diskBalancerCard } from "./disk-balancer.js";

const CHARTS = [
  throughputChart(({ DataNode }) => [DataNode]),
  new Chart(
    "Time to serve a read",
    latency,
    percentiles(({ DataNode }) => [DataNode.Operations.READ_BLOCK]),
  ),
  new Chart(
    "Sync latency",
    latency,
    percentiles(({ DataNode }) => DataNode.Disks.map((disk) => disk.Syncs)),
  ),
];

const NAME_NODE_COLUMNS = [
  { title: "NameNode", cell: (link) => literal(link.Address) },
  {
    title: "State",
    cell: (link) => (link.Connected ? badge("good", "Connected") : badge("bad", "Not connected")),
  },
];

function health(beans) {
  const { Disks, NameNodes } = beans.DataNode;
  const ofDisk = (disk) => {
    const [tone, text] = diskCondition(disk);
    return [tone, "Disk ", literal(disk.Directory), `: ${text.toLowerCase()}`];
  };
  const ofLink = ({ Connected, Address, Fault }) =>
    !Connected && ["warn", "NameNode ", literal(Address), ": ", literal(Fault || "not connected")];
  return verdict(
    [ownProblem(beans), ...Disks.map(ofDisk), ...NameNodes.map(ofLink)],
    "Every disk works, and every NameNode is connected.",
  );
}

const upkeepCard = ({ Repair, Scanner }) =>
  card(
    "Repair and scanning",
    facts(
      ["Tasks queued", count(Repair.Queued)],
      ["Running", count(Repair.Running)],
      ["Done since start", count(Repair.Completed)],
      ["Failed", count(Repair.Failed)],
      ["Replicas scanned", `${count(Scanner.ReplicasChecked)} (${bytes(Scanner.BytesChecked)})`],
      ["Found damaged", count(Scanner.ReplicasDamaged)],
    ),
  );

function draw(beans) {
  const node = beans.DataNode;
  const working = node.Disks.filter((disk) => disk.State !== "failed");
  return [
    health(beans),
    row(
      "stats",
      spaceStat(node),
      stat("Free", bytes(node.RemainingBytes), `on ${plural(working.length, "disk")}`),
      stat("Replicas", count(node.Replicas), "and internal blocks"),
      stat("Transfers", count(node.Transfers), "under way"),
    ),
    row(
      "even",
      CHARTS.map((chart) => chart.draw()),
    ),
    card("Disks", diskTable(node.Disks)),
    row(
      "even",
      card("NameNodes", table("NameNodes", NAME_NODE_COLUMNS, node.NameNodes)),
      upkeepCard(beans),
      diskBalancerCard(beans.DiskBalancer),
    ),
    h(
      "div.across.muted",
      facts(
        ["Address", literal(node.Address)],
        ["UUID", literal(node.Uuid)],
        ["Cluster", literal(node.ClusterId)],
      ),
    ),
  ];
}

showPage({
  kind: "DataNode",
  title: ({ Daemon }) => Daemon.Host,
  onBeans: (beans) => CHARTS.forEach((chart) => chart.record(beans)),
  draw,
});
