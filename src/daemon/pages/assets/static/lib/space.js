// Space, as clusters, DataNodes and disks all report it.

import { h } from "./dom.js";
import { bytes, count, percent, shareOf } from "./format.js";
import { literal } from "./text.js";
import { badge, gauge, stat, table } from "./widgets.js";

const NEARLY_FULL_SHARE = 0.05;

export const usedShare = (holder) => shareOf(holder.UsedBytes, holder.CapacityBytes);

/** Whatever has taken the room. */
export const isNearlyFull = (holder) =>
  holder.RemainingBytes < NEARLY_FULL_SHARE * holder.CapacityBytes;

export const spaceStat = (holder) =>
  stat(
    "Space used",
    bytes(holder.UsedBytes),
    `${percent(usedShare(holder))} of ${bytes(holder.CapacityBytes)}`,
  );

/** `[tone, text]` */
export function diskCondition(disk) {
  if (disk.State === "failed") return ["bad", "Failed"];
  if (disk.State === "stalled") return ["warn", "Stalled"];
  return isNearlyFull(disk) ? ["warn", "Nearly full"] : ["good", "Working"];
}

/** A column of a heat map, whose height and colour both tell the share. */
export const heatCell = (share) =>
  h(`i.cell.heat-${Math.min(4, Math.floor(share * 5))}`, { "--share": share.toFixed(3) });

export const diskCell = (disk) =>
  disk.State === "failed" ? h("i.cell.void") : heatCell(usedShare(disk));

export const SPACE_COLUMNS = [
  { title: "Used", key: usedShare, cell: (holder) => gauge(usedShare(holder)) },
  ...[
    ["Free", "RemainingBytes", bytes],
    ["Capacity", "CapacityBytes", bytes],
    ["Replicas", "Replicas", count],
  ].map(([title, field, format]) => ({
    title,
    numeric: true,
    key: (holder) => holder[field],
    cell: (holder) => format(holder[field]),
  })),
];

/** A column that is blank for the items whose figures `areCurrent` denies. */
export const onlyIf = (areCurrent) => (column) => ({
  ...column,
  cell: (item) => (areCurrent(item) ? column.cell(item) : "–"),
});

export const diskTable = (disks) =>
  table(
    "Disks",
    [
      { title: "Directory", cell: (disk) => literal(disk.Directory) },
      { title: "State", cell: (disk) => badge(...diskCondition(disk)) },
      { title: "Type", cell: (disk) => disk.Type },
      ...SPACE_COLUMNS.map(onlyIf((disk) => disk.State !== "failed")),
    ],
    disks,
  );
