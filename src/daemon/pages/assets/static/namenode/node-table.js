// The DataNodes as a table to search and sort. Those in trouble come first.

import { h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { redraw } from "../lib/page.js";
import { SPACE_COLUMNS, onlyIf } from "../lib/space.js";
import { compareNames, literal } from "../lib/text.js";
import { badge, card, daemonLink, pager, table } from "../lib/widgets.js";
import { compareNodes, isHeardFrom, nodeCondition } from "./node-state.js";

const NODES_ON_PAGE = 50;
const TONES_BY_URGENCY = ["bad", "warn", "info", "good"];

export function conditionBadge(node) {
  const { tone, text } = nodeCondition(node);
  return badge(tone, text);
}

const COLUMNS = [
  {
    title: "Node",
    key: (node) => node.Host,
    cell: (node) => daemonLink(node.Host, node.HttpAddress),
  },
  { title: "Address", key: (node) => node.Address, cell: (node) => literal(node.Address) },
  { title: "Rack", key: (node) => node.Rack, cell: (node) => literal(node.Rack) },
  {
    title: "State",
    key: (node) => TONES_BY_URGENCY.indexOf(nodeCondition(node).tone),
    cell: conditionBadge,
  },
  ...[
    ...SPACE_COLUMNS,
    {
      title: "Transfers",
      numeric: true,
      key: (node) => node.Transfers,
      cell: (node) => count(node.Transfers),
    },
  ].map(onlyIf(isHeardFrom)),
  {
    title: "Last contact",
    numeric: true,
    key: (node) => node.LastContactSeconds ?? Number.MAX_VALUE,
    cell: (node) => duration(node.LastContactSeconds),
  },
];

const view = { filter: "", sortedBy: "State", descending: false, page: 0 };

function change(changes) {
  Object.assign(view, { page: 0 }, changes);
  redraw();
}

const sortBy = (title) =>
  change({ sortedBy: title, descending: title === view.sortedBy && !view.descending });

const sortable = (column) => ({
  ...column,
  order: column.title === view.sortedBy && (view.descending ? "descending" : "ascending"),
  heading: h("button", { onclick: () => sortBy(column.title) }, column.title),
});

function matchesFilter(node) {
  const text = [node.Host, node.Address, node.Rack, node.Uuid, nodeCondition(node).text].join("\n");
  return text.toLowerCase().includes(view.filter.trim().toLowerCase());
}

function compareInView(a, b) {
  const { key } = COLUMNS.find((column) => column.title === view.sortedBy);
  const [first, second] = view.descending ? [key(b), key(a)] : [key(a), key(b)];
  const order = typeof first === "string" ? compareNames(first, second) : first - second;
  return order || compareNodes(a, b);
}

export function nodeTable(nodes) {
  const found = nodes.filter(matchesFilter).sort(compareInView);
  const lastPage = Math.max(0, Math.ceil(found.length / NODES_ON_PAGE) - 1);
  const page = Math.min(view.page, lastPage);
  const skipped = page * NODES_ON_PAGE;
  const shown = found.slice(skipped, skipped + NODES_ON_PAGE);
  const range = `${count(skipped + 1)} to ${count(skipped + shown.length)} of ${count(found.length)}`;
  return card(
    "DataNodes",
    h("input.corner", {
      type: "search",
      value: view.filter,
      placeholder: "Name, rack or state",
      "aria-label": "Find DataNodes by name, rack or state",
      oninput: (event) => change({ filter: event.target.value }),
    }),
    table("DataNodes", COLUMNS.map(sortable), shown),
    pager(
      shown.length > 0 ? range : "None",
      page > 0 && (() => change({ page: page - 1 })),
      page < lastPage && (() => change({ page: page + 1 })),
    ),
  );
}
