"""Reads a daemon's HTTP port as monitoring does."""

import json
import re
from http.client import HTTPConnection
from urllib.parse import urlencode

from peer.cluster import wait_until

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


def samples_in(text):
    """Each as its name, its labels and its value."""
    lines = (SAMPLE.fullmatch(line) for line in text.splitlines() if not line.startswith("#"))
    return [(line[1], dict(LABEL.findall(line[2] or "")), float(line[3])) for line in lines]


class Port:
    def __init__(self, cluster, daemon):
        self.address = cluster.address(daemon, "http")

    def get(self, path, /, **query):
        """The status and the body."""
        connection = HTTPConnection(self.address, timeout=60)
        try:
            connection.request("GET", f"{path}?{urlencode(query)}")
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def text(self, path, **query):
        status, body = self.get(path, **query)
        assert status == 200, body
        return body

    def beans(self, pattern="*:*"):
        return {bean["name"]: bean for bean in json.loads(self.text("/jmx", qry=pattern))["beans"]}

    def bean(self, name):
        """By its whole name, or one of Hadoop's by its last part."""
        (found,) = self.beans(name if ":" in name else f"Hadoop:name={name},*").values()
        return found

    def metric(self, name, path="/metrics", **labels):
        """The sum of its samples that have these labels, or None if there are none."""
        values = [
            value
            for found, has, value in samples_in(self.text(path))
            if found == name and labels.items() <= has.items()
        ]
        return sum(values) if values else None

    def await_metric(self, name, value, **labels):
        wait_until(lambda: self.metric(name, **labels) == value, f"{name} {labels} = {value}", 60)

    def await_health(self, status, words=""):
        def says_so():
            found, body = self.get("/health")
            return found == status and words in body

        wait_until(says_so, f"/health to answer {status} {words}", 60)
