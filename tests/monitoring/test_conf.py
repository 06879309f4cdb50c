"""The dashboard and the alerts in conf/, against what a real cluster exports."""

import json
import re
import subprocess
from collections import Counter

import pytest

from peer.scratch import ROOT
from tests.monitoring.scrape import Port, samples_in

PROMTOOL = ROOT / "build/prometheus/usr/bin/promtool"
RULES = ROOT / "conf/monitoring/prometheus-alerts.yml"
DASHBOARD = ROOT / "conf/monitoring/grafana-dashboard.json"
METRIC = re.compile(r"\b(?:weft|process)_\w+")
MINUTES = 20


def steady(value):
    return f"{value}+0x{MINUTES}"


def all_took_over(bound):
    """For a histogram's buckets."""
    return lambda labels: f"0+{60 * (float(labels['le']) > bound)}x{MINUTES}"


# An alert, and the series that raise it and no other: a name, labels that they have, their values.
FAULTS = {
    "WeftDaemonDown": [("up", {"instance": "dn0"}, steady(0))],
    "WeftDaemonUnhealthy": [("weft_healthy", {"daemon": "journalnode"}, steady(0))],
    "WeftFileDescriptorsLow": [("process_max_fds", {}, steady(1))],
    "WeftNoActiveNameNode": [("weft_namenode_role", {}, "1 stale")],
    "WeftSafeMode": [("weft_namenode_safe_mode", {}, steady(1))],
    "WeftStandbyLags": [("weft_namenode_peer_lag_txns", {"namenode": "nn1"}, steady(5000))],
    "WeftSlowCalls": [("weft_rpc_duration_seconds_bucket", {}, all_took_over(2))],
    "WeftAuditLinesLost": [("weft_namenode_audit_lost_lines_total", {}, f"0+1x{MINUTES}")],
    "WeftJournalNodeNotVoting": [("weft_namenode_voter_up", {}, steady(0))],
    "WeftJournalNodeLags": [("weft_namenode_voter_lag_txns", {}, steady(200_000))],
    "WeftSlowJournalSyncs": [
        ("weft_journalnode_sync_duration_seconds_bucket", {}, all_took_over(0.6))
    ],
    "WeftMissingBlocks": [("weft_namenode_missing_blocks", {"layout": "striped"}, steady(1))],
    "WeftEndangeredBlocks": [("weft_namenode_endangered_blocks", {}, steady(1))],
    "WeftRepairIsStuck": [("weft_namenode_low_redundancy_blocks", {}, steady(9))],
    "WeftCorruptBlocks": [("weft_namenode_corrupt_blocks", {}, steady(1))],
    "WeftDeadDataNodes": [("weft_namenode_datanodes", {"state": "dead"}, steady(1))],
    "WeftDiskTrouble": [("weft_datanode_disk_state", {"state": "stalled"}, steady(1))],
    "WeftDiskDamagesReplicas": [("weft_datanode_damaged_replicas_total", {}, f"0+1x{MINUTES}")],
    "WeftClusterNearlyFull": [("weft_namenode_remaining_bytes", {}, steady(5))],
}
# However full the disk under the test is.
ROOMY = [
    ("weft_namenode_capacity_bytes", {}, steady(100)),
    ("weft_namenode_remaining_bytes", {}, steady(50)),
]
BUSY = [
    ("weft_namenode_applied_txid", {}, f"0+600000x{MINUTES}"),
    ("weft_namenode_peer_lag_txns", {"namenode": "nn1"}, steady(10_000)),
    ("weft_namenode_low_redundancy_blocks", {}, steady(9)),
    ("weft_namenode_repairs_total", {}, f"0+1x{MINUTES}"),
    ("weft_rpc_duration_seconds_bucket", {}, all_took_over(0.01)),
]


def promtool(*arguments, text=None):
    done = subprocess.run([PROMTOOL, *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def scraped(watched):
    daemons = (*watched.cluster.namenodes, "jn0", "dn0")
    return {daemon: Port(watched.cluster, daemon).text("/metrics") for daemon in daemons}


def series_of(scraped, wanted, changes=()):
    """What Prometheus would store of a cluster that stays as it is, but for the changes."""
    for daemon, text in scraped.items():
        for name, own, value in [("up", {}, 1), *samples_in(text)]:
            if name != "up" and name not in wanted:
                continue
            labels, values = own | {"job": "site", "instance": daemon}, steady(value)
            for changed, where, new in changes:
                if changed == name and where.items() <= labels.items():
                    values = new(labels) if callable(new) else new
            selector = ",".join(f'{key}="{text}"' for key, text in labels.items())
            yield {"series": f"{name}{{{selector}}}", "values": values}


def check(tmp_path, rule_files, cases):
    """Each case is its series, and queries with the samples that they must give at the end."""
    tests = [
        {
            "input_series": list(series),
            "interval": "1m",
            "promql_expr_test": [
                {"expr": query, "eval_time": f"{MINUTES}m", "exp_samples": samples}
                for query, samples in expected.items()
            ],
        }
        for series, expected in cases
    ]
    file = tmp_path / "tests.yml"
    file.write_text(json.dumps({"rule_files": rule_files, "tests": tests}))
    promtool("test", "rules", file)


def test_every_metric_that_is_named_is_exported(scraped):
    exported = {name for text in scraped.values() for name, _, _ in samples_in(text)}
    for file in (RULES, DASHBOARD):
        named = set(METRIC.findall(file.read_text()))
        assert len(named) > 20
        assert named - exported == set()


def test_every_metric_is_in_the_manual(scraped):
    manual = (ROOT / "docs/monitoring.md").read_text()
    families = set(re.findall(r"^# TYPE (\w+)", "".join(scraped.values()), re.MULTILINE))
    endings = (re.sub(r"^weft_(namenode|datanode|journalnode)_", "", name) for name in families)
    assert [ending for ending in endings if f"`{ending}`" not in manual] == []


def test_prometheus_finds_no_fault_with_the_metrics(scraped):
    for text in scraped.values():
        promtool("check", "metrics", text=text)


def test_no_series_comes_twice(watched):
    for daemon in ("nn0", "nn1", "jn0", "dn0"):
        samples = samples_in(Port(watched.cluster, daemon).text("/prom"))
        series = Counter((name, *labels.items()) for name, labels, _ in samples)
        assert [each for each, count in series.items() if count > 1] == []


def test_each_alert_fires_on_its_fault_and_none_on_a_sound_cluster(scraped, tmp_path):
    promtool("check", "rules", RULES)
    assert re.findall(r"alert: (\w+)", RULES.read_text()) == list(FAULTS)
    wanted = set(METRIC.findall(RULES.read_text()))

    def case(changes, *alerts):
        firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1} for alert in alerts]
        query = 'group by (alertname) (ALERTS{alertstate="firing"})'
        return series_of(scraped, wanted, ROOMY + changes), {query: firing}

    cases = [case([]), case(BUSY), *(case(changes, alert) for alert, changes in FAULTS.items())]
    check(tmp_path, [str(RULES)], cases)


def test_every_query_of_the_dashboard_finds_something(scraped, tmp_path):
    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", [])]
    filled = (query.replace("$job", "site").replace("$__rate_interval", "5m") for query in queries)
    expected = {f"group({query})": [{"labels": "{}", "value": 1}] for query in filled}
    check(tmp_path, [], [(series_of(scraped, METRIC.findall(DASHBOARD.read_text())), expected)])
