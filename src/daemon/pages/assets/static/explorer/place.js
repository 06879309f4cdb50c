// Where the reader is. The path is the address's fragment, as in Hadoop's explorer; the page within
// it is kept in the history, so that Back and a reload work.

/** A `%` that starts no escape stands for itself, where decodeURIComponent would throw. */
const decode = (text) =>
  new URLSearchParams(`=${text.replace(/[&+]/g, encodeURIComponent)}`).get("");

export const namesOf = (path) => path.split("/").filter(Boolean);
export const pathOf = (names) => `/${names.join("/")}`;
const escapedPathOf = (names) => pathOf(names.map(encodeURIComponent));
export const linkTo = (names) => `#${escapedPathOf(names)}`;
export const downloadOf = (names) => `webhdfs/v1${escapedPathOf(names)}?op=OPEN`;

/** `starts` has the first name or block of each page after the first, up to this one. */
export const currentPlace = () => ({
  names: namesOf(decode(location.hash.slice(1))),
  starts: [],
  onlyUnhealthy: false,
  ...history.state,
});

/** Goes to another page of the same path. */
export function turnTo(changes) {
  history.pushState({ ...history.state, ...changes }, "");
  dispatchEvent(new PopStateEvent("popstate"));
}

/** For `pager`. `next` is the start of the next page, or null. */
export const pageSteps = ({ starts }, next) => [
  starts.length > 0 && (() => turnTo({ starts: starts.slice(0, -1) })),
  next !== null && (() => turnTo({ starts: [...starts, next] })),
];
