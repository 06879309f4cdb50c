"""The daemons' web pages, in one browser and on one cluster, which each test leaves healthy."""

import http.client
import json
import re
import shutil
import signal
from contextlib import closing, contextmanager
from urllib.parse import quote, urlencode, urlsplit

import pytest
from selenium.webdriver import Keys

from peer.client import Client, weft_driver
from peer.scratch import ROOT, scratch_directory
from tests.conftest import Hdfs
from tests.damage import await_whole, block_ids, flip, replica_files
from tests.pages.browser import chromium, labelled
from tests.pages.racked_cluster import rack_of, racked_cluster

MIB = 1 << 20
POLICY = "RS-3-2-1024k"
DASH = "\N{EN DASH}"
MARKUP = "<img src=x onerror=alert(1)>"
SETTINGS = {
    "dfs.blocksize": "2m",
    "dfs.heartbeat.interval": "200ms",
    "dfs.namenode.fs-limits.min-block-size": "512",
    "dfs.namenode.fs-limits.max-blocks-per-file": "100000",
    # So that a repair lasts until a test ends it.
    "dfs.datanode.data.transfer.bandwidthPerSec": "16k",
    "hadoop.http.staticuser.user": "visitor",
    "hadoop.user.group.static.mapping.overrides": "visitor=guests",
}


@pytest.fixture(scope="module")
def cluster():
    with (
        scratch_directory() as directory,
        racked_cluster(directory, SETTINGS, datanodes=6, disks=2) as cluster,
    ):
        yield cluster


@pytest.fixture(scope="module")
def hdfs(cluster):
    return Hdfs(cluster)


@pytest.fixture(scope="module", autouse=True)
def client(cluster, hdfs):
    with weft_driver() as driver:
        client = Client(driver, cluster)
        client("enable-policy", POLICY)
        client.put("/striped", POLICY, 1, 9 * MIB)
        client.put("/replicated", "3", 2, 3 * MIB)
        await_whole(hdfs, "/")
        yield client


@pytest.fixture(scope="module")
def shared_browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(shared_browser):
    """`browser.may_fail` matches the requests that the test expects to be refused."""
    browser = shared_browser
    browser.may_fail = "^$"
    yield browser
    text = browser.text("body")
    browser.driver.get("about:blank")
    complaints, requests = browser.take_complaints(), browser.take_requests()
    assert not re.search(r"undefined|NaN|null|Infinity|\[object", text), text
    for entry in complaints:
        assert entry["source"] == "network", entry
        assert re.search(browser.may_fail, entry["message"]), entry
    assert requests
    for page, request in requests:
        assert urlsplit(request)[:2] == urlsplit(page)[:2]


@pytest.fixture
def active(cluster):
    return cluster.address(cluster.active(), "http")


@pytest.fixture
def folder(client):
    yield "/scratch"
    client("remove", "/scratch")


def get(address, target):
    with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        connection.request("GET", target)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def browse(address, **query):
    status, _, body = get(address, f"/browse?{urlencode(query)}")
    assert status == 200, body
    return json.loads(body)


def standby_of(cluster):
    return next(name for name in cluster.namenodes if name != cluster.active())


@contextmanager
def killed(cluster, *daemons):
    cluster.kill(*daemons)
    try:
        yield
    finally:
        cluster.start(*daemons)
        cluster.wait_until_ready()


def await_stat(browser, label, value):
    browser.wait(lambda: browser.text(f"{labelled(label)} strong") == value, f"{label}: {value}")


def bytes_in(text):
    number, unit = text.split()
    return float(number) * 1024 ** ["B", "KiB", "MiB", "GiB", "TiB"].index(unit)


def drawing(browser):
    """For each block: its health, and the (label, rack, text) of each piece."""
    piece = """[p.querySelector("b"), p.closest(".rack").firstChild].map((n) => n.textContent)
        .concat(p.lastChild.innerText.replace("\\n", ": "))"""
    block = f"""[e.querySelector(".badge").lastChild.textContent,
        [...e.querySelectorAll(".piece")].map((p) => {piece})]"""
    browser.find(".block")
    return [(health, sorted(map(tuple, held))) for health, held in browser.each(".block", block)]


def pieces_of(block, striped):
    labels = ["D0", "D1", "D2", "P0", "P1"] if striped else ["R"]
    return sorted((labels[index], rack_of(name), name) for index, name in block.holders)


def names(browser):
    return browser.each(".entry", "e.textContent")


def await_first(browser, selector, text):
    browser.wait(lambda: browser.each(selector, "e.firstChild.textContent")[:1] == [text], text)


def test_each_daemon_serves_its_own_pages_under_a_strict_policy(cluster):
    pages = {
        "nn0": ["/dfshealth.html", "/explorer.html"],
        "dn0": ["/datanode.html"],
        "jn0": ["/journalnode.html"],
    }
    for daemon, own in pages.items():
        address = cluster.address(daemon, "http")
        assert get(address, "/")[2] == get(address, "/index.html")[2] == get(address, own[0])[2]
        for path in (path for paths in pages.values() for path in paths):
            status, headers, _ = get(address, path)
            assert status == (200 if path in own else 404)
            policy = headers["Content-Security-Policy"]
            assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))
            assert "unsafe" not in policy
            assert headers["X-Content-Type-Options"] == "nosniff"
        assert get(address, "/static/../../../etc/hostname")[0] == 404


def test_no_script_makes_markup_of_text():
    scripts = list((ROOT / "src/daemon/pages/assets").rglob("*.js"))
    assert scripts
    for script in scripts:
        assert not re.search(r"HTML\b|DOMParser|document\.write|\beval\b", script.read_text())


def test_the_overview_has_the_figures_of_the_cluster(browser, cluster, hdfs, active):
    browser.open(active)
    browser.await_text(".notice", "Healthy")
    directories, files = map(int, hdfs("dfs", "-count", "/").split()[:2])
    await_stat(browser, "Files and directories", str(directories + files))
    await_stat(browser, "Blocks", "4")
    await_stat(browser, "Live DataNodes", "6 of 6")
    # 9 MiB take 27 as three replicas, and 15 with two parity blocks for three of data.
    await_stat(browser, "Erasure coding saves", "12 MiB")

    def space_is_that_of_the_report():
        report = hdfs("dfsadmin", "-report")
        used, whole = (
            int(re.search(rf"{label}: (\d+)", report)[1])
            for label in ("DFS Used", "Configured Capacity")
        )
        shown = re.findall(r"[\d.]+ \w*B", browser.text(labelled("Space used")))
        return list(map(bytes_in, shown)) == pytest.approx([used, whole], rel=0.006)

    browser.wait(space_is_that_of_the_report, "the space of dfsadmin -report")
    roles = [
        [f"{cluster.active()} (this one)", "Active", DASH],
        [standby_of(cluster), "Standby", "0 edits"],
    ]
    browser.wait(lambda: browser.rows("NameNodes") == roles, "the roles")
    voters = [[cluster.address(name, "rpc"), "Voting", "0 edits"] for name in cluster.journalnodes]
    browser.wait(lambda: sorted(browser.rows("JournalNodes")) == sorted(voters), "the voters")
    racks = browser.each(
        ".heat-map .tile", "[e.querySelector('bdi').textContent, e.closest('.rack').ariaLabel]"
    )
    assert dict(racks) == {name: rack_of(name) for name in cluster.datanodes}
    assert browser.each(".tile", "e.querySelectorAll('.cell').length") == [2] * 6


@pytest.mark.parametrize("daemon", ["namenode", "dn0", "jn0"])
def test_charts_move_under_load(browser, cluster, client, active, folder, daemon):
    browser.open(active if daemon == "namenode" else cluster.address(daemon, "http"))
    assert browser.each(".plot", "true") == [True] * 3

    def all_have_risen():
        client("repeat", f"{folder}/load", "write", 4, 1)
        client("repeat", f"{folder}/load", "read", 4, 1)
        client("remove", f"{folder}/load")
        heights = browser.each(".plot .line.first", "e.getAttribute('d') && e.getBBox().y")
        figures = browser.each(".legend > :first-child dd", "parseFloat(e.textContent) > 0")
        return all(figures) and all(height is not None and height < 99 for height in heights)

    browser.wait(all_have_risen, "each chart to rise")


def test_rates_and_percentiles_are_computed_rightly(browser, active):
    browser.open(active)
    script = """return import("./static/lib/series.js").then(({ percentiles, rate }) => {
      const beans = (Buckets) => ({ Daemon: { LatencyBoundsSeconds: [1, 2, 4] }, Buckets });
      const over = (a, b) => percentiles((histogram) => [histogram])
        .map((line) => line.value(line.read(beans(a)), line.read(beans(b))));
      return [over([900, 0, 0, 0], [900, 80, 20, 0]), over([5, 0, 0, 0], [5, 0, 0, 0]),
        over([0, 0, 0, 0], [0, 0, 0, 1]), [rate().value(10, 40, 2), rate().value(40, 10, 2)]];
    })"""
    assert browser.run(script) == [[1.625, 3.9], [None, None], [4, 4], [15, None]]


def test_a_datanode_that_joins_or_restarts_does_not_bend_the_throughput(browser, active):
    browser.open(active)
    script = """return import("./static/lib/series.js").then(({ summedRate }) => {
      const { read, value } = summedRate("", Object.entries);
      const before = { steady: 10, restarted: 900, gone: 500 };
      return value(read(before), read({ steady: 40, restarted: 5, joined: 7000 }), 2);
    })"""
    assert browser.run(script) == 15


def test_what_only_an_operator_can_end_needs_attention(browser, active):
    ailing = """(bean) => {
      Object.assign(bean, { UpgradeStartTime: bean.UpgradeStartTime ?? 1, LostAuditLines: 3 });
      bean.NameNodes.forEach((peer) => peer.Self || (peer.LagTxns = 600000));
      bean.JournalNodes[0].Votes = false;
    }"""
    leaving = """({ Nodes }) =>
      Object.assign(Nodes[0], { AdminState: "Decommission In Progress", BlocksLeft: 1200 })"""
    with browser.altered("NameNode", ailing), browser.altered("DataNodes", leaving):
        browser.open(active)
    for words in ("finalize", "3 lines could not", "600,000 edits behind", "does not vote"):
        assert words in browser.text(".notice")
    assert "In Progress, 1,200 blocks left" in browser.each(".tile.info", "e.ariaLabel")[0]


def test_the_pages_of_a_datanode_and_a_journalnode(browser, cluster, active):
    browser.open(active, "/dfshealth.html#tab-datanode")
    assert [row[:4] for row in browser.rows("DataNodes")] == [
        [name, cluster.address(name, "data"), rack_of(name), "Live"] for name in cluster.datanodes
    ]
    links = browser.each(f"table{labelled('DataNodes')} a", "e.port")
    assert links == [cluster.address(name, "http").split(":")[1] for name in cluster.datanodes]

    browser.open(cluster.address("dn1", "http"), "/datanode.html")
    browser.await_text(".notice", "Healthy")
    disks = [[f"{cluster.directory}/dn1/disk{i}", "Working"] for i in range(2)]
    assert sorted(row[:2] for row in browser.rows("Disks")) == disks
    assert [state for _, state in browser.rows("NameNodes")] == ["Connected"] * 2

    browser.open(active)
    last_edit = int(re.search(r"Last edit ([\d,]+)", browser.text())[1].replace(",", ""))
    browser.open(cluster.address("jn1", "http"))
    browser.await_text(".notice", "Healthy")
    assert [row[:2] for row in browser.rows("Journals")] == [["peer", "Working"]]
    browser.wait(
        lambda: int(browser.rows("Journals")[0][5].replace(",", "")) >= last_edit, "the last edit"
    )


@pytest.mark.parametrize("path", ["/striped", "/replicated"])
def test_the_drawing_of_a_file_equals_its_locations(browser, client, active, path):
    browser.open(active, f"/explorer.html#{path}")
    located = [("Whole", pieces_of(block, path == "/striped")) for block in client.locate(path)]
    assert len(located) == 2
    assert drawing(browser) == located


def test_a_files_link_downloads_it_and_the_page_stays(browser, hdfs, active, folder, tmp_path):
    name, content = "50% a+b#.html", "<script>document.title = 'ran'</script>"
    hdfs("dfs", "-mkdir", folder)
    hdfs("dfs", "-put", "-", f"{folder}/{name}", stdin=content)
    saving = {"behavior": "allow", "downloadPath": str(tmp_path)}
    browser.driver.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    browser.open(active, f"/explorer.html#{folder}/{quote(name)}")
    browser.click("Download")
    browser.wait((tmp_path / name).exists, "the download")
    assert (tmp_path / name).read_text() == content
    assert "/explorer.html" in browser.driver.current_url


def test_a_healthy_file_is_not_asked_for_at_every_poll(browser, active):
    def requests(route):
        script = "return performance.getEntriesByType('resource').map((entry) => entry.name)"
        return sum(route in name for name in browser.run(script))

    browser.open(active, "/explorer.html#/replicated")
    browser.find(".block")
    polls = requests("Daemon")
    browser.wait(lambda: requests("Daemon") > polls + 1, "two more polls")
    assert requests("/browse") == 1


def test_a_group_that_is_being_written_is_drawn_on_its_targets(browser, client, active, folder):
    client.create(f"{folder}/open", POLICY)
    client("write", f"{folder}/open", 1, 3 * MIB)
    browser.open(active, f"/explorer.html#{folder}/open")
    [(health, pieces)] = drawing(browser)
    client("close", f"{folder}/open")
    await_whole(Hdfs(client.cluster), folder)
    assert (health, pieces) == (
        "Being written",
        pieces_of(client.locate(f"{folder}/open")[0], True),
    )


def test_a_killed_datanode_shows_everywhere(browser, cluster, client, active):
    [victim] = client.first_holders("/striped", 1)
    browser.may_fail = cluster.address(victim, "http")
    browser.open(cluster.address(victim, "http"))
    with killed(cluster, victim):
        browser.await_text("main", "This DataNode cannot be reached")
        assert not browser.each(".card", "true")

        browser.open(active)
        browser.await_text(".notice", "1 DataNode is dead")
        await_stat(browser, "Live DataNodes", "5 of 6")
        assert browser.each(".tile.bad", "e.textContent") == [f"{victim}✕"]
        browser.click("1 DataNode is dead")
        browser.wait(lambda: browser.rows("DataNodes"), "the table")
        assert browser.rows("DataNodes")[0][::3][:3] == [victim, "Dead", DASH]

        browser.open(active, "/explorer.html#/striped")
        health, pieces = drawing(browser)[0]
        assert health == "Lacks pieces"
        assert pieces[0] == ("D0", rack_of(victim), f"{victim}: node is dead")
        assert len(pieces) == 5
    browser.wait(lambda: drawing(browser)[0][0] == "Whole", "the drawing to follow")


def test_a_corrupt_block_is_found_among_thousands(browser, cluster, client, hdfs, active, folder):
    whole, sound, rotten = (f"{folder}/{name}" for name in ("whole", "sound", "rotten"))
    client("pour", sound, "1", 512, 512 * 2010)
    client.put(rotten, "1", 1, MIB)
    [replica] = replica_files(cluster, *block_ids(hdfs, rotten))
    [holder] = client.first_holders(rotten, 1)
    flip(replica, 1000)
    hdfs.fails("dfs", "-cat", rotten)
    client.put(whole, "1", 1, 0)
    client("concat", whole, sound, rotten)

    browser.open(active)
    browser.await_text(".notice", "In trouble ✕ 1 block cannot be read")
    browser.open(active, f"/explorer.html#{whole}")
    browser.await_text(".pager", "20 of 2,011 blocks")
    browser.click("Next")
    await_first(browser, ".block h3", "Block 20")
    browser.find(labelled("Skip to a block")).send_keys("1500", Keys.ENTER)
    await_first(browser, ".block h3", "Block 1,500")
    assert drawing(browser)[0] == ("Whole", pieces_of(client.locate(whole)[1500], False))
    browser.click("Unhealthy")
    await_first(browser, ".block h3", "Block 2,010")
    assert drawing(browser) == [("Corrupt", [("R", rack_of(holder), f"{holder}: corrupt")])]


def test_repair_shows_its_progress(browser, client, active, folder):
    client.put(f"{folder}/file", "1", 1, 2 * MIB)
    [holder] = client.first_holders(f"{folder}/file", 1)
    client("set-replication", f"{folder}/file", 3)
    browser.open(active, f"/explorer.html#{folder}/file")
    pieces = [("R", rack_of(holder), holder), *[("R", "Nowhere", "missing")] * 2]
    assert drawing(browser) == [("Lacks pieces", pieces)]
    browser.open(active)
    browser.await_text(labelled("Repair"), "Repairing 0% Blocks that lack pieces 1 ")
    browser.await_text(".notice", "1 block has no redundancy left")


def test_balancing_shows_its_progress(browser, cluster, active):
    # Disks that share one file system are never out of balance.
    def setting(**fields):
        return f"""(bean) => Object.entries({json.dumps(fields)})
            .forEach(([key, value]) => key in bean && (bean[key] = value))"""

    with browser.altered("Balancer", setting(Running=True, RunMovedBytes=MIB, LeftBytes=3 * MIB)):
        browser.open(active)
    assert "25% Moved in this run 1 MiB Left 3 MiB" in browser.text(labelled("Balancing"))
    pair = {"Source": MARKUP, "Destination": "/b", "PlannedBytes": 8, "MovedBytes": 6, "Errors": 0}
    with browser.altered("DiskBalancer", setting(State="PLAN_UNDER_PROGRESS", Pairs=[pair])):
        browser.open(cluster.address("dn0", "http"))
    assert f"{MARKUP} → /b 75% 6 B of 8 B" in browser.text(labelled("Disk balancing"))


def test_odd_names_stay_text_and_lead_where_they_should(browser, hdfs, active, folder, tmp_path):
    shown = {
        MARKUP: MARKUP,
        '"quo\'tes" &amp; `${x}`': '"quo\'tes" &amp; `${x}`',
        "a#b?c=d&path=e+f 100% %2F%zz": "a#b?c=d&path=e+f 100% %2F%zz",
        " two\nlines\t": " two\\nlines\\t",
        "\u202etxt.exe\u200f": "\\u{202e}txt.exe\\u{200f}",
        "\ufeffمرحب 🧵": "\\u{feff}مرحب 🧵",
    }
    for i, name in enumerate(shown):
        (tmp_path / name / str(i)).mkdir(parents=True)
    hdfs("dfs", "-put", tmp_path, folder)
    browser.open(active, f"/explorer.html#{folder}")
    for i, text in enumerate(shown.values()):
        browser.click(text, within="table")
        browser.wait(lambda i=i: names(browser) == [str(i)], f"what {text} holds")
        assert browser.each(".path-bar a", "e.textContent") == ["/", "scratch", text]
        assert not browser.each("main img", "true")
        browser.driver.back()
    # As it would be typed, with a percent sign that starts no escape.
    browser.open(active, f"/explorer.html#{folder}/a%23b?c=d&path=e+f%20100%%20%252F%zz")
    browser.wait(lambda: names(browser) == ["2"], "the typed address")


def test_text_that_is_not_utf8_is_shown_as_far_as_it_can_be(browser, hdfs, active, folder):
    invalid = "x\udcffy"
    hdfs("dfs", "-mkdir", "-p", f"{folder}/owned")
    assert "not UTF-8" in hdfs.fails("dfs", "-mkdir", f"{folder}/{invalid}").stderr
    hdfs("dfs", "-chmod", "1777", folder)
    hdfs("dfs", "-touchz", f"{folder}/theirs", env={"HADOOP_USER_NAME": f"<b>{invalid}"})
    assert browse(active, path=folder)["entries"][1]["owner"] == "<b>x\ufffdy"
    browser.open(active, f"/explorer.html#{folder}")
    browser.await_text("table", "<b>x\ufffdy")
    browser.may_fail = "/browse.* 404"
    browser.open(active, f"/explorer.html#{folder}/x%FFy")
    browser.await_text(".notice", f"File does not exist: {folder}/x\ufffdy")


def test_the_browser_sees_what_the_static_user_may(browser, hdfs, active, folder):
    hdfs("dfs", "-mkdir", "-p", f"{folder}/dir")
    hdfs("dfs", "-put", "-", f"{folder}/dir/file", stdin="text")
    visitor = {"HADOOP_USER_NAME": "visitor"}
    directory, file = f"{folder}/dir", f"{folder}/dir/file"
    for modes, expected in [
        (("755", "644"), [True, True]),
        (("711", "644"), [False, True]),
        (("755", "640"), [True, False]),
        (("744", "644"), [False, False]),
    ]:
        for mode, path in zip(modes, (directory, file), strict=True):
            hdfs("dfs", "-chmod", mode, path)
        calls = {directory: "-ls", file: "-cat"}
        by_rpc = [hdfs.run("dfs", calls[p], p, env=visitor).returncode == 0 for p in calls]
        statuses = [get(active, f"/browse?path={quote(p)}&user.name=root")[0] for p in calls]
        assert by_rpc == expected
        assert statuses == [200 if allowed else 403 for allowed in expected]
    browser.may_fail = "/browse.* 403"
    browser.open(active, f"/explorer.html#{directory}")
    browser.await_text(".notice", "Permission denied: user=visitor, access=READ_EXECUTE")
    hdfs("dfs", "-chgrp", "guests", directory)
    hdfs("dfs", "-chmod", "750", directory)
    assert browse(active, path=directory)["entries"][0]["name"] == "file"


def test_a_bad_question_is_refused_with_its_cause(active):
    for query, cause in [("first=-1", b"not the index"), ("path=relative", b"must be absolute")]:
        status, _, body = get(active, f"/browse?{query}")
        assert status == 400
        assert cause in body
    assert browse(active, path="/striped", first=2**64 - 1)["blocks"] == []


def test_a_long_directory_comes_in_pages(browser, client, active, folder):
    client("repeat", folder, "mkdir", 230, 4)
    expected = sorted(map(str, range(230)))

    def await_page(first):
        browser.wait(lambda: names(browser) == expected[first : first + 100], f"entry {first}")

    browser.open(active, f"/explorer.html#{folder}")
    await_page(0)
    for button, first in [("Next", 100), ("Next", 200), ("Previous", 100)]:
        browser.click(button)
        await_page(first)
    browser.driver.refresh()
    await_page(100)
    browser.find(labelled("Skip to a name")).send_keys("77", Keys.ENTER)
    await_page(expected.index("77"))
    assert browser.each(".pager button", "e.ariaDisabled") == ["false", "true"]


def test_two_thousand_nodes_can_be_searched_and_walked_by_keyboard(browser, active):
    multiply = f"""(bean) => {{
      const [model] = bean.Nodes;
      bean.Nodes = Array.from({{ length: 2000 }}, (_, i) => ({{
        ...model, Uuid: `uuid${{i}}`, Host: i === 1 ? "{MARKUP}" : `worker${{i}}`,
        Rack: `/rack${{Math.floor(i / 40)}}`, State: i === 1234 ? "dead" : "live",
        UsedBytes: model.CapacityBytes * i / 2000, Disks: Array(12).fill(model.Disks[0]) }}));
    }}"""
    with browser.altered("DataNodes", multiply):
        browser.open(active, "/dfshealth.html#tab-datanode")
    assert len(browser.each(".tile", "true")) == 2000
    rows = browser.rows("DataNodes")
    assert (len(rows), rows[0][0], rows[0][3]) == (50, "worker1234", "Dead")

    browser.run("arguments[0].focus()", browser.find(".choice :last-child"))
    browser.press(Keys.TAB, Keys.ENTER)
    browser.await_text(labelled("Chosen node"), MARKUP)
    browser.press(Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    browser.await_text(labelled("Chosen node"), "Node worker41 ")
    assert len(browser.rows("Disks")) == 12
    assert len(browser.each(".tile[tabindex='0']", "true")) == 1

    browser.click("Used")
    browser.click("Used")
    browser.wait(lambda: browser.rows("DataNodes")[0][0] == "worker1999", "the fullest first")
    browser.find("input[type=search]").send_keys("/RACK49")
    browser.await_text(".pager", "1 to 40 of 40")
    assert not browser.each("main img", "true")


def test_pages_fit_a_phone_and_follow_the_colour_scheme(browser, cluster, active):
    def is_dark():
        colour = browser.run("return getComputedStyle(document.body).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour))) < 128

    browser.emulate(width=360, scheme="dark")
    try:
        for address, path, last in [
            (cluster.address("dn0", "http"), "/", ".plot"),
            (cluster.address("jn0", "http"), "/", ".plot"),
            (active, "/", ".tile"),
            (active, "/#tab-datanode", ".pager"),
            (active, "/explorer.html#/", ".entry"),
            (active, "/explorer.html#/striped", ".block"),
        ]:
            browser.open(address, path)
            browser.find(last)
            assert browser.run("return document.documentElement.scrollWidth") <= 360, path
            assert is_dark()
        browser.find("button.theme").click()
        browser.open(active)
        assert not is_dark()
    finally:
        browser.emulate()


def test_safe_mode_is_announced_in_place_of_the_health_of_blocks(browser, hdfs, active):
    hdfs("dfsadmin", "-safemode", "enter")
    try:
        browser.open(active)
        assert "Safe mode is on" in browser.text(".notice")
        assert "Healthy" not in browser.text()
        assert not browser.each(labelled("Repair"), "true")
        browser.open(active, "/explorer.html")
        browser.wait(lambda: "striped" in names(browser), "the root's entries")
        assert "Safe mode is on" in browser.text(".notice")
    finally:
        hdfs("dfsadmin", "-safemode", "leave")


def test_a_standby_says_so_and_leads_to_the_active(browser, cluster, active):
    standby = cluster.address(standby_of(cluster), "http")
    browser.open(standby)
    assert "This NameNode is a standby" in browser.text(".notice")
    assert not re.search("Healthy|Erasure coding|Repair", browser.text())
    assert get(standby, "/browse?path=/")[0] == 503
    browser.open(standby, "/explorer.html#/striped")
    browser.click(cluster.active(), within=".notice")
    browser.find(".block")
    assert browser.driver.current_url == f"http://{active}/explorer.html#/striped"


def test_a_lagging_standby_and_a_lost_journalnode_show(browser, cluster, active):
    lagging = "(bean) => bean.NameNodes.forEach((peer) => peer.Self || (peer.LagTxns += 12000))"
    with killed(cluster, "jn2"), browser.altered("NameNode", lagging):
        browser.open(active)
        browser.await_text(".notice", f"JournalNode {cluster.address('jn2', 'rpc')}: ")
        assert [cluster.address("jn2", "rpc"), "Failing"] in [
            row[:2] for row in browser.rows("JournalNodes")
        ]
        browser.await_text(labelled("NameNodes"), "Standby 12,000 edits")


@pytest.mark.slow
def test_a_frozen_daemon_shows_no_figures_until_it_thaws(browser, cluster):
    browser.open(cluster.address("jn1", "http"))
    cluster.signal("jn1", signal.SIGSTOP)
    try:
        browser.await_text("main", "This JournalNode cannot be reached")
        assert not browser.each(".card", "true")
    finally:
        cluster.signal("jn1", signal.SIGCONT)
    browser.find(labelled("Journals"))


def test_a_standby_that_takes_over_shows_the_cluster_without_a_reload(browser, cluster):
    old, new = cluster.active(), standby_of(cluster)
    browser.open(cluster.address(new, "http"))
    with killed(cluster, old):
        browser.await_text(".notice", f"NameNode {old}: it cannot be reached")
        roles = {name: role for name, role, _ in browser.rows("NameNodes")}
        assert roles == {old: "Unreachable", f"{new} (this one)": "Active"}
        await_stat(browser, "Erasure coding saves", "12 MiB")


@pytest.mark.slow
def test_a_million_entries_and_100_000_blocks_come_in_pages(browser, client, active, folder):
    client("batch", f"{folder}/wide", "mkdir", 1_000_000, 256)
    browser.open(active, f"/explorer.html#{folder}/wide")
    browser.await_text(".pager", "100 of 1,000,000 entries")
    browser.find(labelled("Skip to a name")).send_keys("999990", Keys.ENTER)
    browser.await_text(".pager", "10 of 1,000,000 entries")

    client("pour", f"{folder}/long", "1", 512, 512 * 10_000)
    for _ in range(9):
        client("pour", f"{folder}/part", "1", 512, 512 * 10_000)
        client("concat", f"{folder}/long", f"{folder}/part")
    browser.open(active, f"/explorer.html#{folder}/long")
    browser.await_text(".pager", "20 of 100,000 blocks")
    browser.find(labelled("Skip to a block")).send_keys("99999", Keys.ENTER)
    await_first(browser, ".block h3", "Block 99,999")
    browser.click("Unhealthy")
    browser.await_text(".blocks", "found no unhealthy block")


def test_a_failed_disk_shows_on_its_node_and_in_the_map(browser, cluster, active):
    """Last, since the disk stays lost."""
    disk = cluster.directory / "dn5/disk1"
    cluster.kill("dn5")
    shutil.rmtree(disk)
    disk.write_text("no longer a directory")
    cluster.start("dn5")
    browser.open(cluster.address("dn5", "http"))
    browser.await_text(".notice", f"Disk {disk}: failed")
    browser.open(active)
    browser.await_text(".notice", "1 disk has failed")
    assert "dn5" in browser.text(".tile.warn:has(.void)")
