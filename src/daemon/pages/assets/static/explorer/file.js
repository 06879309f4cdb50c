// A file: its status, and a page of its blocks.

import { h } from "../lib/dom.js";
import { bytes, count, moment, plural } from "../lib/format.js";
import { literal } from "../lib/text.js";
import { card, choice, facts, pager, remark, row, stat } from "../lib/widgets.js";
import { blockDrawing, pieceLegend } from "./block-map.js";
import { jumpField } from "./controls.js";
import { layout, permissions } from "./listing.js";
import { downloadOf, pageSteps, turnTo } from "./place.js";

const FILTERS = ["All", "Unhealthy"];

function summary(file) {
  const losses = file.policy?.parityUnits ?? file.replication - 1;
  const overhead =
    file.length > 0 && `${(file.storedBytes / file.length).toFixed(2)} times its size`;
  return row(
    "stats",
    stat("Size", bytes(file.length), plural(file.length, "byte"), file.open && ", being written"),
    stat("Stored as", layout(file), `when whole, survives ${plural(losses, "loss", "losses")}`),
    stat("Takes", bytes(file.storedBytes), file.open ? "in complete blocks" : overhead),
    stat(
      file.policy ? "Block groups" : "Blocks",
      count(file.blocks),
      `block size ${bytes(file.blockSize)}`,
    ),
  );
}

function absence({ onlyUnhealthy, starts }, { status, next }) {
  if (status.blocks === 0) return "This file has no blocks.";
  if (!onlyUnhealthy) return "The file ends before that block.";
  if (next !== null) return `Looking, at block ${count(next)}…`;
  return starts.length > 0 ? "The search found no more." : "The search found no unhealthy block.";
}

export function fileView(place, answer) {
  const { status: file, blocks, next } = answer;
  const filter = choice("Blocks to show", FILTERS, FILTERS[Number(place.onlyUnhealthy)], (name) =>
    turnTo({ starts: [], onlyUnhealthy: name === "Unhealthy" }),
  );
  const jump = jumpField(
    "Skip to a block",
    { type: "number", min: 0, max: file.blocks - 1, required: true },
    (index) => turnTo({ starts: [...place.starts, Number(index)] }),
  );
  return [
    summary(file),
    card(
      "Where the blocks lie",
      h("div.corner", jump, filter),
      h(
        "div.blocks",
        blocks.length > 0
          ? [pieceLegend(file.policy), blocks.map((block) => blockDrawing(block, file.policy))]
          : remark(absence(place, answer)),
      ),
      pager(
        `${count(blocks.length)} of ${plural(file.blocks, "block")}`,
        ...pageSteps(place, next),
      ),
    ),
    h(
      "div.across.muted",
      facts(
        ["Owner", literal(file.owner)],
        ["Group", literal(file.group)],
        ["Permissions", permissions(file)],
        ["Modified", moment(file.modified)],
        ["Contents", h("a.download", { href: downloadOf(place.names) }, "Download")],
      ),
    ),
  ];
}
