// A live chart of one or two series. It remembers only what this page has seen.

import { h, patch } from "./dom.js";
import { byteRate, duration, timeOfDay } from "./format.js";
import { summedRate } from "./series.js";
import { card } from "./widgets.js";

const MIN_SPAN_MILLIS = 60_000;
const MAX_SPAN_MILLIS = 600_000;
// DataNodes' counters arrive with heartbeats, so a rate over a single poll would jump about.
const SMOOTHING_MILLIS = 7000;
const LOOKS = ["first", "second"];

/** The next figure above `peak` that reads well in units of `base`. */
function ceiling(peak, base) {
  if (!(peak > 0)) return 1;
  const unit = base ** Math.floor(Math.log(peak) / Math.log(base));
  const decade = unit * 10 ** Math.floor(Math.log10(peak / unit));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * decade).find((top) => top >= peak) ?? peak;
}

/** The stretches of `[x, y]` between points without a value. */
function stretches(points) {
  const found = [[]];
  for (const point of points) {
    if (point) found.at(-1).push(point);
    else found.push([]);
  }
  return found.filter((stretch) => stretch.length > 0);
}

export class Chart {
  #readings = [];
  #points = [];
  #pointedAt = null;

  constructor(title, format, series) {
    Object.assign(this, { title, format, series });
  }

  record(beans) {
    const time = Date.now();
    const { StartTime: run, UptimeMillis: uptime } = beans.Daemon;
    const counters = this.series.map((line) => line.read(beans));
    const ofThisRun = this.#readings.filter((reading) => reading.run === run);
    const recent = ofThisRun.filter((reading) => uptime - reading.uptime <= SMOOTHING_MILLIS);
    const before = recent[0] ?? ofThisRun.at(-1);
    this.#readings = [...recent, { run, uptime, counters }];

    const valueOf = (line, i) =>
      before ? line.value(before.counters[i], counters[i], (uptime - before.uptime) / 1000) : null;
    this.#points = this.#points.filter((point) => time - point.time <= MAX_SPAN_MILLIS);
    this.#points.push({ time, values: this.series.map(valueOf) });
  }

  draw() {
    const latest = this.#points.at(-1);
    const span = Math.max(MIN_SPAN_MILLIS, latest.time - this.#points[0].time);
    const peak = Math.max(...this.#points.flatMap((point) => point.values));
    const top = ceiling(peak, this.format === byteRate ? 1024 : 1000);
    const stillness = this.#points.length > 1 ? "Quiet" : "Measuring…";
    const xOf = (point) => 100 - (100 * (latest.time - point.time)) / span;
    const pointed =
      this.#pointedAt === null ? null : this.#nearest(latest.time - this.#pointedAt * span);

    const paths = (_, i) => {
      const placeOf = (point) =>
        point.values[i] !== null && [xOf(point), 100 - (100 * point.values[i]) / top];
      return this.#paths(LOOKS[i], stretches(this.#points.map(placeOf)));
    };
    const key = (line, i) =>
      h(
        "div",
        h("dt", h(`i.stroke.${LOOKS[i]}`), line.label),
        h("dd", this.format((pointed ?? latest).values[i])),
      );
    const plot = {
      viewBox: "0 0 100 100",
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `The last ${duration(span / 1000)}, with a peak of ${this.format(peak)}`,
      onpointermove: ({ clientX, currentTarget }) => {
        const box = currentTarget.getBoundingClientRect();
        this.#point(currentTarget, (box.right - clientX) / box.width);
      },
      onpointerleave: ({ currentTarget }) => this.#point(currentTarget, null),
    };
    return card(
      this.title,
      h("dl.legend", this.series.map(key)),
      h("div.axis", peak > 0 ? this.format(top) : stillness),
      h(
        "svg.plot",
        plot,
        h("path.rule", { d: "M0 0H100M0 50H100M0 100H100" }),
        this.series.map(paths),
        pointed && h("path.cursor", { d: `M${xOf(pointed)} 0V100` }),
      ),
      h(
        "div.axis",
        h("span", `${duration(span / 1000)} ago`),
        h("span", pointed ? timeOfDay(pointed.time) : "now"),
      ),
    );
  }

  #paths(look, lines) {
    // The step of no length makes a dot of a lone point.
    const stroke = (line) => `M${line.join("L")}h0`;
    const area = (line) => `${stroke(line)}V100H${line[0][0]}Z`;
    return [
      h(`path.area.${look}`, { d: lines.map(area).join("") }),
      h(`path.line.${look}`, { d: lines.map(stroke).join("") }),
    ];
  }

  #nearest(time) {
    return this.#points.reduce((best, point) =>
      Math.abs(point.time - time) < Math.abs(best.time - time) ? point : best,
    );
  }

  #point(plot, shareFromRight) {
    this.#pointedAt = shareFromRight;
    patch(plot.closest(".card"), this.draw());
  }
}

/** Of the DataNodes that `nodesOf` lists. */
export function throughputChart(nodesOf) {
  const line = (label, field) =>
    summedRate(label, (beans) => nodesOf(beans).map((node) => [node.Uuid, node[field]]));
  return new Chart("Throughput", byteRate, [
    line("Written", "BytesWritten"),
    line("Read", "BytesRead"),
  ]);
}
