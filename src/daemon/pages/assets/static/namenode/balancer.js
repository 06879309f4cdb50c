// The progress of `hdfs balancer`.

import { h } from "../lib/dom.js";
import { bytes, count, shareOf } from "../lib/format.js";
import { badge, card, facts, gauge, remark } from "../lib/widgets.js";

export function balancerCard(balancer) {
  const { Running, RunMovedBytes, LeftBytes } = balancer;
  return card(
    "Balancing",
    Running
      ? [badge("info", "Moving blocks"), gauge(shareOf(RunMovedBytes, RunMovedBytes + LeftBytes))]
      : remark("Idle. ", h("code", "hdfs balancer"), " levels the DataNodes."),
    facts(
      Running && ["Moved in this run", bytes(RunMovedBytes)],
      Running && ["Left", bytes(LeftBytes)],
      Running && ["Under way", bytes(balancer.MovingBytes)],
      [
        "Pieces moved since start",
        `${count(balancer.MovedPieces)} (${bytes(balancer.MovedBytes)})`,
      ],
      ["Failed moves", count(balancer.FailedMoves)],
    ),
  );
}
