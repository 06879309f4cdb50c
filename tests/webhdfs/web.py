"""A WebHDFS client that hides nothing of what is sent or answered."""

import http.client
import json
import random
import socket
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import quote, urlencode, urlsplit

from peer.cluster import Cluster

SECONDS = 120
MIB = 1 << 20
DATA = random.Random(7).randbytes(7 * MIB + 12345)
OPERATIONS = {
    "GET": """OPEN GETFILECHECKSUM GETFILESTATUS GETFILELINKSTATUS LISTSTATUS LISTSTATUS_BATCH
        GETCONTENTSUMMARY GETQUOTAUSAGE GETHOMEDIRECTORY GETDELEGATIONTOKEN GET_BLOCK_LOCATIONS
        GETFILEBLOCKLOCATIONS GETACLSTATUS GETXATTRS LISTXATTRS CHECKACCESS GETTRASHROOT
        GETTRASHROOTS GETALLSTORAGEPOLICY GETSTORAGEPOLICY GETECPOLICY GETECPOLICIES GETECCODECS
        GETSERVERDEFAULTS GETSTATUS GETSNAPSHOTDIFF GETSNAPSHOTDIFFLISTING
        GETSNAPSHOTTABLEDIRECTORYLIST GETSNAPSHOTLIST GETLINKTARGET""",
    "PUT": """CREATE MKDIRS CREATESYMLINK RENAME SETREPLICATION SETOWNER SETPERMISSION SETTIMES
        RENEWDELEGATIONTOKEN CANCELDELEGATIONTOKEN MODIFYACLENTRIES REMOVEACLENTRIES
        REMOVEDEFAULTACL REMOVEACL SETACL SETXATTR REMOVEXATTR ENABLEECPOLICY DISABLEECPOLICY
        SETECPOLICY ALLOWSNAPSHOT DISALLOWSNAPSHOT CREATESNAPSHOT RENAMESNAPSHOT SETSTORAGEPOLICY
        SATISFYSTORAGEPOLICY SETQUOTA SETQUOTABYSTORAGETYPE""",
    "POST": "APPEND CONCAT TRUNCATE UNSETECPOLICY UNSETSTORAGEPOLICY",
    "DELETE": "DELETE DELETESNAPSHOT",
}
# Of every operation of Hadoop 3.5.
METHOD_OF = {op: method for method, ops in OPERATIONS.items() for op in ops.split()}
ODD_NAMES = [
    "a b",
    "a+b",
    "100%",
    "%2F%41",
    "a?b=c&d",
    "#x",
    "é日本😀",
    "line\r\nbreak",
    "<b>\"'\\",
]


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        assert self.headers.get_content_type() == "application/json", self
        return json.loads(self.body)

    @property
    def failure(self):
        """The status and the exception's short name."""
        return self.status, self.json["RemoteException"]["exception"]

    @property
    def message(self):
        return self.json["RemoteException"]["message"]


def target_of(url):
    return url[url.index("/webhdfs/") :]


def send(method, url, body=None, headers=None):
    """A body that is an iterator goes in chunks."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=SECONDS)) as connection:
        connection.request(method, target_of(url), body, headers or {})
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())


def begin(method, url, *headers):
    """A connection on which a request's head has been sent."""
    parts = urlsplit(url)
    connection = socket.create_connection((parts.hostname, parts.port), SECONDS)
    lines = [f"{method} {target_of(url)} HTTP/1.1", f"Host: {parts.netloc}", *headers, "", ""]
    connection.sendall("\r\n".join(lines).encode())
    return connection


def finish(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Answer(response.status, response.headers, response.read())


@dataclass
class Web:
    cluster: Cluster
    user: str | None
    daemon: str = "nn0"

    def url(self, op, path, **parameters):
        """In a parameter's name, `_` stands for a dot. A list repeats it."""
        query = {"op": op} | ({"user.name": self.user} if self.user else {})
        query |= {name.replace("_", "."): value for name, value in parameters.items()}
        address = self.cluster.address(self.daemon, "http")
        return f"http://{address}/webhdfs/v1{quote(path)}?{urlencode(query, doseq=True)}"

    def ask(self, op, path="/", body=None, *, method=None, **parameters):
        """Takes both steps, if there are two."""
        method = method or METHOD_OF[op.upper()]
        first_body = body if self.daemon in self.cluster.datanodes else None
        answer = send(method, self.url(op, path, **parameters), first_body)
        return send(method, answer.headers["Location"], body) if answer.status == 307 else answer

    def __call__(self, op, path="/", body=None, **parameters):
        """What a request that must succeed gives: a file's bytes, JSON or None."""
        answer = self.ask(op, path, body, **parameters)
        assert answer.status == (201 if op == "CREATE" else 200), answer.body
        if op == "OPEN":
            return answer.body
        return answer.json if answer.body else None

    def location(self, op, path, **parameters):
        """The URL of the second step."""
        answer = self.ask(op, path, noredirect="true", **parameters)
        assert answer.status == 200, answer.body
        return answer.json["Location"]

    def status(self, path):
        return self("GETFILESTATUS", path)["FileStatus"]

    def exists(self, path):
        return self.ask("GETFILESTATUS", path).status != 404

    def is_open(self, path):
        return self("GET_BLOCK_LOCATIONS", path)["LocatedBlocks"]["isUnderConstruction"]

    def names(self, path):
        return [s["pathSuffix"] for s in self("LISTSTATUS", path)["FileStatuses"]["FileStatus"]]
