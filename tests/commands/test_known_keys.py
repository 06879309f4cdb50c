"""The keys that `hdfs doctor` and `hdfs getconf` know are those that the code reads."""

import re

from peer.scratch import ROOT

SRC = ROOT / "src"
TABLE = SRC / "cli/inspect/known_keys.cc"
RENAMED = SRC / "common/config_names.cc"
# These name keys without reading them.
MENTIONS_ONLY = (
    TABLE,
    RENAMED,
    SRC / "cli/inspect/check_keys.cc",
    SRC / "cli/minicluster/layout.cc",
)
DOTTED_LITERAL = re.compile(r'"([a-z]{2,}(?:\.[A-Za-z][\w-]*)+)(?:\.|(?:\.\{\})*)"')
# File names, Java's classes, protocols, JMX's tags, attributes, and what others define.
NOT_A_KEY = re.compile(
    r".*\.(xml|sh|log|pid|lock|meta|localdomain|who|\w+Protocol)"
    r"|(org|java|server|qjournal|tag|rocksdb|grpc|user|avro|memory)\..*|hadoop\.(home|log)\.dir"
    r"|(raw|security|xattr|fs\.option)\..*"
)
MILLISECONDS = {"ms": 1, "s": 1000, "min": 60_000, "m": 60_000, "h": 3_600_000}


def sources():
    for path in sorted([*SRC.rglob("*.cc"), *SRC.rglob("*.h")]):
        if path not in MENTIONS_ONLY:
            yield re.sub(r"(?m)^\s*(#include|//).*", "", path.read_text())


def table():
    return dict(re.findall(r'^    \{"([^"]+)"(?:,\s+"([^"]*)")?', TABLE.read_text(), re.MULTILINE))


def keys_in(text):
    return {key for key in DOTTED_LITERAL.findall(text) if not NOT_A_KEY.fullmatch(key)}


def keys_read():
    keys = set().union(*map(keys_in, sources()))
    # The one family whose names are put together.
    prefix = "dfs.client.block.write.replace-datanode-on-failure"
    endings = re.findall(r'\bkey\("([\w-]+)"\)', (SRC / "client/settings.cc").read_text())
    return keys - {prefix} | {f"{prefix}.{ending}" for ending in endings}


def test_the_scan_sees_each_way_to_write_a_key():
    code = 'Find("new.one"); k = "dfs.two." + id; format("dfs.three.{}.{}"); Open("hdfs-site.xml")'
    assert keys_in(code) == {"new.one", "dfs.two", "dfs.three"}


def test_the_table_has_just_the_keys_that_are_read():
    assert keys_read() == set(table())


def test_each_old_name_leads_to_a_known_key():
    current = re.findall(r'", "([^"]+)"\}', RENAMED.read_text())
    assert current
    assert set(current) <= set(table())


def test_the_defaults_are_those_in_the_code():
    """Wherever the code gives one as a plain literal beside its key."""
    defaults, code = table(), "".join(sources())
    plain = re.findall(
        r'Get(?:Int|Bool|Bytes|Double)\(\s*"([^"]+)",\s*([\d.\']+|true|false)[,)]', code
    )
    assert len(plain) > 25
    for key, literal in plain:
        assert defaults[key] == literal.replace("'", ""), key

    times = re.findall(r'"([\w.-]+)",\s*(\d+)(ms|s|min|h)(?:,\s*1(ms|s))?\)', code)
    assert len(times) > 15
    for key, count, unit, bare_unit in times:
        if listed := re.fullmatch(r"(\d+)(ms|s|m|h)?", defaults[key]):
            listed_ms = int(listed[1]) * MILLISECONDS[listed[2] or bare_unit or "ms"]
            assert listed_ms == int(count) * MILLISECONDS[unit], key
