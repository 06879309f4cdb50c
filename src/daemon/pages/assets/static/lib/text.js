// Text from users and other daemons. What would hide or reorder it is shown as an escape.

import { h } from "./dom.js";

// The two joiners belong to ordinary words and emoji.
const UNSEEN = /((?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/gu;
const SHORT_ESCAPES = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

const escapeOf = (character) =>
  SHORT_ESCAPES[character] ?? `\\u{${character.codePointAt(0).toString(16)}}`;

/** For titles and labels, which cannot hold elements. */
export const escaped = (text) => text.replace(UNSEEN, escapeOf);

export function literal(text) {
  const parts = text.split(UNSEEN).map((part, i) => (i % 2 ? h("mark", escapeOf(part)) : part));
  return h("bdi", parts);
}

/** Orders `dn9` before `dn10`. */
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/** `[rack, its items]`, in order of name. */
export const byRack = (items, rackOf) =>
  [...Map.groupBy(items, rackOf)].sort(([a], [b]) => compareNames(a, b));
