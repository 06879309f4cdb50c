// The cluster's health at a glance, as the active NameNode judges it.

import { h } from "../lib/dom.js";
import { bytes, moment, plural, sumOf } from "../lib/format.js";
import { isNearlyFull } from "../lib/space.js";
import { literal } from "../lib/text.js";
import { ownProblem, verdict } from "../lib/widgets.js";
import { isExpectedUp, isHeardFrom } from "./node-state.js";
import { nameOf } from "./standing.js";

// High, so that a burst of edits raises no alarm.
const TOLERATED_LAG_EDITS = 500_000;

/** Of replicated blocks and groups together; null until they have been counted. */
export function blockCount({ Replicated, Striped }, field) {
  return Replicated && Striped ? Replicated[field] + Striped[field] : null;
}

function blockFindings(storage) {
  if (blockCount(storage, "Missing") === null) {
    return [["warn", "The blocks are still being counted, so their health is not known"]];
  }
  const finding = (tone, field, one, many, advice) => {
    const blocks = blockCount(storage, field);
    return blocks > 0 && [tone, plural(blocks, `block ${one}`, `blocks ${many}`), advice];
  };
  return [
    finding("bad", "Missing", "cannot be read", "cannot be read", [
      "; ",
      h("code", "hdfs fsck / -list-corruptfileblocks"),
      " names the files",
    ]),
    finding("warn", "OneLossFromMissing", "has no redundancy left", "have no redundancy left"),
    finding("warn", "LowRedundancy", "lacks a piece", "lack pieces"),
    finding("warn", "Corrupt", "has a corrupt piece", "have corrupt pieces"),
    finding("warn", "BadlyPlaced", "is badly placed", "are badly placed"),
  ];
}

function nodeFindings(nodes) {
  const finding = (number, one, many) =>
    number > 0 && ["warn", h("a", { href: "#tab-datanode" }, plural(number, one, many))];
  const inState = (state) => nodes.filter((node) => node.State === state && isExpectedUp(node));
  const heardFrom = nodes.filter(isHeardFrom);
  const disks = (state) =>
    sumOf(heardFrom, (node) => node.Disks.filter((disk) => disk.State === state).length);
  return [
    heardFrom.length === 0 && ["bad", "No DataNode is live"],
    finding(inState("dead").length, "DataNode is dead", "DataNodes are dead"),
    finding(inState("stale").length, "DataNode is silent", "DataNodes are silent"),
    finding(
      heardFrom.filter(isNearlyFull).length,
      "DataNode is nearly full",
      "DataNodes are nearly full",
    ),
    finding(disks("failed"), "disk has failed", "disks have failed"),
    finding(disks("stalled"), "disk is stalled", "disks are stalled"),
  ];
}

function memberFindings({ NameNodes, JournalNodes }) {
  const finding = (kind, member, fault) =>
    fault && ["warn", `${kind} `, literal(nameOf(member)), ": ", literal(fault)];
  const lagOf = ({ LagTxns }) =>
    LagTxns > TOLERATED_LAG_EDITS && `it is ${plural(LagTxns, "edit")} behind`;
  const faultOf = (member) => {
    if (member.Role === "unreachable") return "it cannot be reached";
    return member.Fault || (member.Votes === false && "it does not vote yet") || lagOf(member);
  };
  return [
    ...NameNodes.map((peer) => !peer.Self && finding("NameNode", peer, faultOf(peer))),
    ...JournalNodes.map((voter) => finding("JournalNode", voter, faultOf(voter))),
  ];
}

const ownFindings = ({ UpgradeStartTime, LostAuditLines }) => [
  UpgradeStartTime !== null && [
    "warn",
    `The upgrade of ${moment(UpgradeStartTime)} keeps the space of older files that are deleted, `,
    "until ",
    h("code", "hdfs dfsadmin -rollingUpgrade finalize"),
  ],
  LostAuditLines > 0 && [
    "warn",
    `${plural(LostAuditLines, "line")} could not be written to the audit log`,
  ],
];

export function clusterHealth(beans) {
  const { NameNode, Storage, DataNodes } = beans;
  const findings = [
    ownProblem(beans),
    isNearlyFull(Storage) && ["bad", `The cluster has only ${bytes(Storage.RemainingBytes)} free`],
    ...(NameNode.SafeMode ? [] : blockFindings(Storage)),
    ...nodeFindings(DataNodes.Nodes),
    ...memberFindings(NameNode),
    ...ownFindings(NameNode),
  ].filter(Boolean);
  if (NameNode.SafeMode && findings.length === 0) return null;
  return verdict(
    findings,
    "This NameNode is active, every block is whole, and no DataNode or disk is lost.",
  );
}
