// The cluster's space, and how much of it erasure coding saves.

import { h } from "../lib/dom.js";
import { bytes, shareOf } from "../lib/format.js";
import { bar, card, facts, stat } from "../lib/widgets.js";

const asReplicas = ({ Striped, DefaultReplication }) => DefaultReplication * Striped.LogicalBytes;
const swatch = (look, label) => [h(`i.swatch.${look}`), label];

export function savingsStat(storage) {
  const label = "Erasure coding saves";
  if (!storage.Striped) return stat(label, bytes(null), "still being counted");
  if (storage.Striped.LogicalBytes === 0) return stat(label, bytes(0), "no file uses it yet");
  const saved = asReplicas(storage) - storage.Striped.RawBytes;
  // Parity can outweigh replicas, as it does for small files.
  return stat(
    saved < 0 ? "Erasure coding costs" : label,
    bytes(Math.abs(saved)),
    `against replication ${storage.DefaultReplication}`,
  );
}

function comparison(storage) {
  const { LogicalBytes, RawBytes } = storage.Striped;
  const most = Math.max(RawBytes, asReplicas(storage));
  const line = (label, total) => [
    facts([label, bytes(total)]),
    bar(
      `${label}: ${bytes(total)}`,
      ["first", shareOf(LogicalBytes, most)],
      ["second", shareOf(total - LogicalBytes, most)],
    ),
  ];
  return [
    h("h3", `${bytes(LogicalBytes)} of erasure-coded files take`),
    line("With parity", RawBytes),
    line(`With replication ${storage.DefaultReplication} they would take`, asReplicas(storage)),
  ];
}

export function capacityCard(storage, blocksAreKnown) {
  const share = (part) => shareOf(part, storage.CapacityBytes);
  return card(
    "Capacity",
    bar(
      `${bytes(storage.UsedBytes)} used of ${bytes(storage.CapacityBytes)}`,
      ["first", share(storage.UsedBytes)],
      ["other", share(storage.NonDfsUsedBytes)],
    ),
    facts(
      [swatch("first", "Used by Weft"), bytes(storage.UsedBytes)],
      [swatch("other", "Used by others"), bytes(storage.NonDfsUsedBytes)],
      [swatch("rest", "Free"), bytes(storage.RemainingBytes)],
    ),
    blocksAreKnown && storage.Striped?.LogicalBytes > 0 && comparison(storage),
  );
}
