// Figures as text. One that is not known is a dash.

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const BRIEF = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

const orDash = (format) => (value) => (Number.isFinite(value) ? format(value) : "–");

export const count = orDash(WHOLE.format);
export const perSecond = orDash((value) => `${(value < 100 ? BRIEF : WHOLE).format(value)}/s`);
export const percent = orDash((share) => `${(share * 100).toFixed(share < 0.1 && share ? 1 : 0)}%`);

export const bytes = orDash((value) => {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < BYTE_UNITS.length - 1; unit++) value /= 1024;
  return `${(unit ? BRIEF : WHOLE).format(value)} ${BYTE_UNITS[unit]}`;
});

export const byteRate = orDash((value) => `${bytes(value)}/s`);

export const latency = orDash((seconds) => {
  if (seconds >= 1) return `${BRIEF.format(seconds)} s`;
  return seconds >= 1e-3 ? `${BRIEF.format(seconds * 1e3)} ms` : `${count(seconds * 1e6)} µs`;
});

export const duration = orDash((seconds) => {
  if (seconds < 120) return `${count(seconds)} s`;
  if (seconds < 2 * 3600) return `${count(seconds / 60)} min`;
  return seconds < 2 * 86400 ? `${count(seconds / 3600)} h` : `${count(seconds / 86400)} days`;
});

// Sweden's form is ISO's, in the reader's time zone.
export const moment = orDash((millis) => new Date(millis).toLocaleString("sv-SE"));
export const timeOfDay = (millis) => new Date(millis).toLocaleTimeString("sv-SE");

/** `3 blocks`, `1 block`. */
export const plural = (number, one, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;

export const shareOf = (part, whole) => (whole > 0 ? Math.min(1, Math.max(0, part / whole)) : 0);
export const sumOf = (items, figureOf) => items.reduce((sum, item) => sum + figureOf(item), 0);
