// Who is active, and how far the other NameNodes and the JournalNodes lag.

import { count, plural } from "../lib/format.js";
import { literal } from "../lib/text.js";
import { badge, card, daemonLink, muted, table } from "../lib/widgets.js";
import { ROLES, nameOf } from "./standing.js";

const lagColumn = {
  title: "Behind by",
  numeric: true,
  cell: ({ LagTxns, Role }) =>
    LagTxns === null || Role === "active" ? count(null) : plural(LagTxns, "edit"),
};

const NAME_NODE_COLUMNS = [
  {
    title: "NameNode",
    cell: (peer) =>
      peer.Self
        ? [literal(nameOf(peer)), muted(" (this one)")]
        : daemonLink(nameOf(peer), peer.HttpAddress),
  },
  { title: "Role", cell: (peer) => badge(...ROLES[peer.Role]) },
  lagColumn,
];

function voterBadge({ Fault, Votes }) {
  if (Fault) return badge("bad", "Failing");
  return Votes ? badge("good", "Voting") : badge("warn", "Not voting");
}

const JOURNAL_NODE_COLUMNS = [
  { title: "JournalNode", cell: (voter) => literal(voter.Address) },
  { title: "State", cell: voterBadge },
  lagColumn,
];

export const membersCard = ({ NameNodes, JournalNodes }) =>
  card(
    "NameNodes and journal",
    table("NameNodes", NAME_NODE_COLUMNS, NameNodes),
    JournalNodes.length > 0 && table("JournalNodes", JOURNAL_NODE_COLUMNS, JournalNodes),
  );
