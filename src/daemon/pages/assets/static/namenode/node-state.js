// What is to be said of one DataNode.

import { plural } from "../lib/format.js";
import { isNearlyFull } from "../lib/space.js";
import { compareNames } from "../lib/text.js";

export const isHeardFrom = (node) => node.State !== "dead";

/** It has not been released to be switched off. */
export const isExpectedUp = (node) =>
  !["Decommissioned", "In Maintenance"].includes(node.AdminState);

/** Its `tone` and `text`, and unless all is well a `mark` for the heat map. */
export function nodeCondition(node) {
  if (!isExpectedUp(node)) return { tone: "info", mark: "↓", text: node.AdminState };
  if (node.State === "dead") return { tone: "bad", mark: "✕", text: "Dead" };
  if (node.State === "stale") return { tone: "warn", mark: "?", text: "Silent" };
  for (const state of ["failed", "stalled"]) {
    const disks = node.Disks.filter((disk) => disk.State === state).length;
    if (disks > 0) return { tone: "warn", mark: "!", text: plural(disks, `${state} disk`) };
  }
  if (node.AdminState !== "In Service") {
    const left = node.BlocksLeft === null ? "" : `, ${plural(node.BlocksLeft, "block")} left`;
    return { tone: "info", mark: "↓", text: node.AdminState + left };
  }
  if (isNearlyFull(node)) return { tone: "warn", mark: "!", text: "Nearly full" };
  return { tone: "good", text: "Live" };
}

/** A listed host that has never registered has no uuid. */
export const nodeKey = (node) => node.Uuid || node.Address;

export const compareNodes = (a, b) =>
  compareNames(a.Host, b.Host) || compareNames(a.Address, b.Address);
