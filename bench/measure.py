"""Warms the contenders of a row, then times them in turn."""

import statistics
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

MIB = 1 << 20
GIB = 1 << 30
MB = 1e6

# The contenders.
WEFT = "weft"  # libweft on Weft.
COMMAND = "command"  # `hdfs dfs` on Weft.
JAVA = "java"  # Hadoop's client on Weft.
APACHE = "apache"  # Hadoop's client on Apache HDFS.
FLOOR = "floor"
CONTENDERS = [WEFT, COMMAND, JAVA, APACHE, FLOOR]
DISK = "disk"  # Plain synced writes. It takes part whenever the floor does.

# A JVM is warm once a run fails to beat its best by this much.
RISE = 1.03
MAX_EXTRA_WARM_RUNS = 8


@dataclass(frozen=True)
class Sample:
    # MB or operations a second.
    rate: float
    # The DataNodes' CPU seconds for each GiB written.
    cpu: float = 0


Trial = Callable[[], Sample]
Trials = dict[str, Trial]
Medians = dict[str, Sample]


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def progress(row: str, contender: str, stage: str, samples: Iterable[Sample]) -> None:
    rates = " ".join(f"{sample.rate:.0f}" for sample in samples)
    print(f"{row}, {contender}, {stage}: {rates}", file=sys.stderr, flush=True)


def warm_until_level(trial: Trial, at_least: int) -> list[Sample]:
    samples = [trial() for _ in range(at_least)]
    while samples[-1].rate > RISE * max(sample.rate for sample in samples[:-1]):
        if len(samples) == at_least + MAX_EXTRA_WARM_RUNS:
            raise RuntimeError(f"the JVM's figure never stopped rising: {samples}")
        samples.append(trial())
    return samples


def compare(row: str, trials: Trials, rounds: int, apache_warm_runs: int) -> Medians:
    # Apache first: that also warms the one Java client that both clusters share.
    for name in sorted(trials, key=lambda name: name != APACHE):
        trial = trials[name]
        warm = warm_until_level(trial, apache_warm_runs) if name == APACHE else [trial()]
        progress(row, name, "warm-up", warm)

    samples: dict[str, list[Sample]] = {name: [] for name in trials}
    for _ in range(rounds):
        for name, trial in trials.items():
            samples[name].append(trial())
    for name, taken in samples.items():
        progress(row, name, "rounds", taken)
    return {
        name: Sample(
            statistics.median(sample.rate for sample in taken),
            # A median would leave out the rounds with a flush or a collection of garbage.
            statistics.mean(sample.cpu for sample in taken),
        )
        for name, taken in samples.items()
    }
