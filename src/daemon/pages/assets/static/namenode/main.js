import { POLL_MILLIS, redraw, showPage } from "../lib/page.js";
import { dataNodesTab } from "./data-nodes.js";
import { overview, recordOverview } from "./overview.js";
import { nameNodeLinks, standing } from "./standing.js";

// Every answer lists all DataNodes with their disks.
const POLL_MILLIS_FOR_EACH_NODE = 5;

// Hadoop's `#tab-datanode-volume-failures` leads there too.
const tab = () => (location.hash.startsWith("#tab-datanode") ? "DataNodes" : "Overview");

addEventListener("hashchange", redraw);
showPage({
  kind: "NameNode",
  links: () => nameNodeLinks(tab()),
  title: ({ NameNode }) => standing(NameNode),
  pollMillis: ({ DataNodes }) =>
    Math.max(POLL_MILLIS, POLL_MILLIS_FOR_EACH_NODE * DataNodes.Nodes.length),
  onBeans: recordOverview,
  draw: (beans) => (tab() === "DataNodes" ? dataNodesTab(beans) : overview(beans)),
});
