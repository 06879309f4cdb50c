// The progress of repair, counted from when this page first saw work waiting.

import { bytes, count, duration, shareOf } from "../lib/format.js";
import { badge, card, facts, gauge } from "../lib/widgets.js";
import { blockCount } from "./health.js";

let backlog = null;

const blocksLeft = ({ Repair }) => Repair.Queued + Repair.Running;

export function recordRepair(beans) {
  const { Completed } = beans.Repair;
  if (blocksLeft(beans) === 0 || Completed < backlog?.Completed) backlog = null;
  else backlog ??= { Completed, since: Date.now() };
}

function progress(beans) {
  const done = beans.Repair.Completed - backlog.Completed;
  const left = blocksLeft(beans);
  const secondsLeft = (((Date.now() - backlog.since) / 1000) * left) / done;
  return [
    badge("info", done > 0 ? `Repairing, about ${duration(secondsLeft)} left` : "Repairing"),
    gauge(shareOf(done, done + left)),
  ];
}

export function repairCard(beans) {
  const { Repair, Storage } = beans;
  const lacking = blockCount(Storage, "LowRedundancy");
  const idle =
    lacking > 0
      ? badge("warn", "Waiting for DataNodes to return, or for room")
      : badge("good", "Nothing to repair");
  return card(
    "Repair",
    backlog ? progress(beans) : idle,
    facts(
      ["Blocks that lack pieces", count(lacking)],
      ["Queued", count(Repair.Queued)],
      ["Running", count(Repair.Running)],
      ["Done since start", `${count(Repair.Completed)} (${bytes(Repair.Bytes)})`],
      ["Failed attempts", count(Repair.Failed)],
      ["Replicas to delete", count(Storage.PendingDeletions)],
    ),
  );
}
