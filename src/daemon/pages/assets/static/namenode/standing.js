// Where this NameNode stands, and so which of its figures can be believed.

import { h } from "../lib/dom.js";
import { literal } from "../lib/text.js";
import { daemonLink, notice } from "../lib/widgets.js";

export const ROLES = {
  active: ["good", "Active"],
  standby: ["info", "Standby"],
  observer: ["info", "Observer"],
  starting: ["warn", "Starting"],
  unreachable: ["bad", "Unreachable"],
};

export function nameNodeLinks(current) {
  const home = current === "Files" ? "dfshealth.html" : "";
  return [
    { label: "Overview", href: `${home}#tab-overview` },
    { label: "DataNodes", href: `${home}#tab-datanode` },
    { label: "Files", href: "explorer.html#/" },
  ].map((link) => ({ ...link, current: link.label === current }));
}

export const standing = ({ Role, SafeMode }) => ROLES[Role][1] + (SafeMode ? ", safe mode" : "");

/** Only then does it judge blocks and repair them. */
export const isInCharge = ({ Role, SafeMode }) => Role === "active" && !SafeMode;

export const nameOf = (member) => member.Id || member.Address;

/** Nothing for an active NameNode. The link to that one keeps the page and the place in it. */
export function roleNotice({ NameNode, Daemon }, whatIsLeftOut) {
  if (NameNode.Role === "active") return null;
  const problem = Daemon.Problem && h("p", literal(Daemon.Problem));
  if (NameNode.Role === "starting") return notice("warn", "This NameNode is starting", problem);
  const title = `This NameNode is ${NameNode.Role === "observer" ? "an observer" : "a standby"}`;
  const active = NameNode.NameNodes.find((member) => member.Role === "active");
  if (!active) return notice("bad", title, h("p", "It knows of no active NameNode."), problem);
  const place = location.pathname.split("/").at(-1) + location.hash;
  return notice(
    problem ? "warn" : "info",
    title,
    h(
      "p",
      `${whatIsLeftOut} on the active NameNode, `,
      daemonLink(nameOf(active), active.HttpAddress, place),
      ".",
    ),
    problem,
  );
}

export const safeModeNotice = ({ NameNode }) =>
  NameNode.SafeMode &&
  notice(
    "warn",
    "Safe mode is on",
    h("p", "Files cannot be changed, and blocks are not repaired."),
    h("p.lines", NameNode.SafeMode),
  );
