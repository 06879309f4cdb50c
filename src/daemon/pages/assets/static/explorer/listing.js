// A page of a directory.

import { h } from "../lib/dom.js";
import { bytes, count, moment, plural } from "../lib/format.js";
import { literal } from "../lib/text.js";
import { card, muted, pager, remark, table } from "../lib/widgets.js";
import { jumpField } from "./controls.js";
import { linkTo, pageSteps, turnTo } from "./place.js";

const STICKY_BIT = 0o1000;

export function permissions({ directory, mode }) {
  const bits = [..."rwxrwxrwx"].map((letter, i) => (mode & (0o400 >> i) ? letter : "-"));
  if (mode & STICKY_BIT) bits[8] = bits[8] === "x" ? "t" : "T";
  return h("code", directory ? "d" : "-", bits.join(""));
}

export function layout({ policy, directory, replication }) {
  if (policy) return literal(policy.name);
  return directory ? "" : plural(replication, "replica");
}

function columns(names) {
  const link = (entry) => [
    h(
      `a.entry.${entry.directory ? "directory" : "file"}`,
      { href: linkTo([...names, entry.name]) },
      literal(entry.name),
    ),
    entry.open && muted(" being written"),
  ];
  const size = (entry) =>
    entry.directory ? muted(plural(entry.children, "entry", "entries")) : bytes(entry.length);
  return [
    { title: "Name", cell: link },
    { title: "Size", numeric: true, cell: size },
    { title: "Stored as", cell: layout },
    { title: "Owner", cell: (entry) => literal(entry.owner) },
    { title: "Group", cell: (entry) => literal(entry.group) },
    { title: "Permissions", cell: permissions },
    { title: "Modified", cell: (entry) => moment(entry.modified) },
  ];
}

export function listing(place, { status, entries, next, user }) {
  const nothing =
    status.children > 0 ? "No entry sorts at or after that name." : "This directory is empty.";
  const total = plural(status.children, "entry", "entries");
  return card(
    "Directory",
    h(
      "div.corner",
      jumpField("Skip to a name", {}, (name) => turnTo({ starts: [...place.starts, name] })),
    ),
    entries.length > 0 ? table("Entries", columns(place.names), entries) : remark(nothing),
    pager(
      [`${count(entries.length)} of ${total}, as the user `, literal(user)],
      ...pageSteps(place, next),
    ),
  );
}
