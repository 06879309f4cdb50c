// The lines of charts. Each `read`s a counter from the beans, and makes a `value` of two readings.

import { sumOf } from "./format.js";

/** A counter that falls has begun again, and tells nothing. */
export const rate = (label, read) => ({
  label,
  read,
  value: (before, after, seconds) => (after >= before ? (after - before) / seconds : null),
});

/** Of the counters that `readAll` gives by key. One that is new, or has begun again, adds nothing. */
export const summedRate = (label, readAll) => ({
  label,
  read: (beans) => new Map(readAll(beans)),
  value: (before, after, seconds) =>
    sumOf([...after], ([key, now]) => Math.max(0, now - (before.get(key) ?? now))) / seconds,
});

function quantile(share, counts, bounds) {
  let rank = share * counts.reduce((sum, count) => sum + count, 0);
  if (!(rank > 0)) return null;
  for (const [i, upper] of bounds.entries()) {
    const lower = bounds[i - 1] ?? 0;
    if (rank <= counts[i]) return lower + ((upper - lower) * rank) / counts[i];
    rank -= counts[i];
  }
  return bounds.at(-1);
}

/** The median and the 99th percentile of the histograms that `readAll` lists, taken together. */
export function percentiles(readAll) {
  const read = (beans) => {
    const bounds = beans.Daemon.LatencyBoundsSeconds;
    const counts = Array(bounds.length + 1).fill(0);
    for (const histogram of readAll(beans)) histogram?.Buckets.forEach((n, i) => (counts[i] += n));
    return { bounds, counts };
  };
  const line = (label, share) => ({
    label,
    read,
    value: (before, { counts, bounds }) =>
      quantile(
        share,
        counts.map((count, i) => Math.max(0, count - before.counts[i])),
        bounds,
      ),
  });
  return [line("Median", 0.5), line("99th percentile", 0.99)];
}
