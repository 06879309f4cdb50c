"""The results as Markdown. A figure that was not measured is a dash, and so is its verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bench.measure import APACHE, COMMAND, DISK, FLOOR, JAVA, MIB, WEFT, Medians
from bench.rows import FLOOR_SHARE, ROWS

COMMAND_SHARE = 0.85
MAX_JAVA_CPU_SHARE = 0.7
MAX_DATANODE_MIB = 128
MAX_MINICLUSTER_SECONDS = 3
MAX_RECOVERY_MILLISECONDS = 100
ABSENT = "-"

Figure = float | None
Cells = list[str]


def show(figure: Figure, style: str = ",.0f") -> str:
    return ABSENT if figure is None else format(figure, style)


def ratio(top: Figure, bottom: Figure) -> Figure:
    return top / bottom if top is not None and bottom else None


def verdict(low: Figure, high: Figure) -> str:
    """Whether `low` is at most `high`."""
    if low is None or high is None:
        return ABSENT
    return "met" if low <= high else "**missed**"


def table(heading: Cells, lines: Iterable[Cells]) -> str:
    body = list(lines)
    rows = [heading, ["---"] * len(heading), *body] if body else []
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows)


def goal(target: tuple[float, str], rates: dict[str, float]) -> tuple[str, Figure]:
    """A target in words and in MB/s. One that lies past the floor becomes a share of the floor."""
    factor, base = target
    if base in rates and FLOOR in rates and factor * rates[base] > rates[FLOOR]:
        factor, base = FLOOR_SHARE, FLOOR
    words = f"{factor:g} times Apache" if base == APACHE else f"{factor:.0%} of the {base}"
    return words, factor * rates[base] if base in rates else None


@dataclass
class Results:
    rows: dict[str, Medians] = field(default_factory=dict)
    peak_datanode_bytes: dict[str, int] = field(default_factory=dict)
    minicluster_seconds: Figure = None
    recovery_milliseconds: dict[str, float] = field(default_factory=dict)

    def markdown(self) -> str:
        tables = (self._library(), self._disk(), self._commands(), self._java(), self._cpu())
        return "\n".join(text for text in (*tables, self._small(), self._limits()) if text)

    def _rates(self, *, large: bool, needs: Iterable[str]) -> dict[str, dict[str, float]]:
        """Of the large-file or the small rows in which one of `needs` took part."""
        return {
            name: {contender: sample.rate for contender, sample in medians.items()}
            for name, medians in self.rows.items()
            if bool(ROWS[name].target) == large and medians.keys() & set(needs)
        }

    def _library(self) -> str:
        lines = []
        for name, rates in self._rates(large=True, needs=[WEFT, FLOOR]).items():
            row, (weft, apache, floor) = ROWS[name], map(rates.get, (WEFT, APACHE, FLOOR))
            assert row.target
            words, least = goal(row.target, rates)
            figures = [show(weft), show(apache), show(floor)]
            ratios = [show(ratio(weft, apache), ".2f"), show(ratio(weft, floor), ".0%")]
            lines.append([row.title, *figures, *ratios, words, verdict(least, weft)])
        heading = ["libweft, MB/s", "Weft", "Apache", "Floor", "Times Apache", "Of the floor"]
        return table([*heading, "Target", "Verdict"], lines)

    def _disk(self) -> str:
        lines = []
        for name, rates in self._rates(large=True, needs=[DISK]).items():
            weft, disk = rates.get(WEFT), rates[DISK]
            lines.append([ROWS[name].title, show(weft), show(disk), show(ratio(weft, disk), ".0%")])
        return table(["The user's MB/s", "Weft", "The disk alone", "Of the disk"], lines)

    def _shares(self, heading: Cells, contender: str, base: str, least: float) -> str:
        lines = []
        for name, rates in self._rates(large=True, needs=[contender]).items():
            share = ratio(rates[contender], rates.get(base))
            figures = [show(rates[contender]), show(rates.get(base)), show(share, ".2f")]
            lines.append([ROWS[name].title, *figures, verdict(least, share)])
        return table([*heading, "Ratio", f"At least {least:g}"], lines)

    def _commands(self) -> str:
        heading = ["`-put` and `-cat`, MB/s", "Command", "libweft"]
        return self._shares(heading, COMMAND, WEFT, COMMAND_SHARE)

    def _java(self) -> str:
        return self._shares(["Java client, MB/s", "On Weft", "On Apache"], JAVA, APACHE, 1)

    def _cpu(self) -> str:
        lines = []
        for name, medians in self.rows.items():
            costs = {contender: sample.cpu for contender, sample in medians.items() if sample.cpu}
            if costs.keys() & {WEFT, JAVA, APACHE}:
                share = ratio(costs.get(JAVA), costs.get(APACHE))
                figures = [show(f, ".2f") for f in (*map(costs.get, (WEFT, JAVA, APACHE)), share)]
                lines.append([ROWS[name].title, *figures, verdict(share, MAX_JAVA_CPU_SHARE)])
        heading = ["DataNodes' CPU s/GiB", "libweft", "Java on Weft", "Java on Apache"]
        return table([*heading, "Java's ratio", f"At most {MAX_JAVA_CPU_SHARE:g}"], lines)

    def _small(self) -> str:
        lines = []
        for name, rates in self._rates(large=False, needs=[WEFT, JAVA, APACHE]).items():
            weft, java, apache = map(rates.get, (WEFT, JAVA, APACHE))
            ratios = [show(ratio(rate, apache), ".2f") for rate in (weft, java)]
            row = ROWS[name]
            target = [show(row.times_apache, "g"), verdict(row.times_apache, ratio(weft, apache))]
            lines.append([row.title, show(weft), show(java), show(apache), *ratios, *target])
        heading = ["Operations a second", "libweft", "Java on Weft", "Java on Apache"]
        return table([*heading, "libweft's ratio", "Java's ratio", "At least", "Verdict"], lines)

    def _limits(self) -> str:
        weft, apache = (ratio(self.peak_datanode_bytes.get(name), MIB) for name in (WEFT, APACHE))
        limits = [
            ("A DataNode's peak resident MiB", weft, apache, MAX_DATANODE_MIB),
            (
                "Seconds to start a minicluster",
                self.minicluster_seconds,
                None,
                MAX_MINICLUSTER_SECONDS,
            ),
            (
                "Milliseconds to recover a lease",
                self.recovery_milliseconds.get(WEFT),
                self.recovery_milliseconds.get(APACHE),
                MAX_RECOVERY_MILLISECONDS,
            ),
        ]
        lines = (
            [title, show(ours, ".1f"), show(theirs, ".1f"), str(most), verdict(ours, most)]
            for title, ours, theirs, most in limits
            if ours or theirs
        )
        return table(["Limit", "Weft", "Apache", "At most", "Verdict"], lines)
