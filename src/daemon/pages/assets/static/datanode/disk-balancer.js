// The progress of this DataNode's latest plan from `hdfs diskbalancer`.

import { h } from "../lib/dom.js";
import { bytes, plural, shareOf } from "../lib/format.js";
import { literal } from "../lib/text.js";
import { badge, card, gauge, muted, remark } from "../lib/widgets.js";

const PLAN_STATES = {
  PLAN_UNDER_PROGRESS: ["info", "Moving replicas"],
  PLAN_DONE: ["good", "The last plan has ended"],
  PLAN_CANCELLED: ["warn", "The last plan was cancelled"],
};

const pair = ({ Source, Destination, MovedBytes, PlannedBytes, Errors }) =>
  h(
    "div",
    h("p", literal(Source), " → ", literal(Destination)),
    gauge(shareOf(MovedBytes, PlannedBytes)),
    muted(`${bytes(MovedBytes)} of ${bytes(PlannedBytes)} `),
    Errors > 0 && badge("warn", plural(Errors, "error")),
  );

export const diskBalancerCard = ({ State, Pairs }) =>
  card(
    "Disk balancing",
    State in PLAN_STATES
      ? [badge(...PLAN_STATES[State]), Pairs.map(pair)]
      : remark("No plan. ", h("code", "hdfs diskbalancer -run"), " levels a node's disks."),
  );
