"""What the tests of remote files share."""

import dataclasses
import hashlib
import io
import itertools
import random
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gravel
from bench.cloud.proxy import Answer, Proxy


def parquet(table, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table(table), sink, **options)
    return sink.getvalue()


def noise(rows, columns=1, seed=1):
    """Integers that do not compress: 8 bytes each."""
    generator = random.Random(seed)
    return {f"c{i}": [generator.getrandbits(62) for _ in range(rows)] for i in range(columns)}


def written(options):
    pairs = ", ".join(f"{name}={value!r}" for name, value in options.items() if value is not None)
    return f"({pairs})" if pairs else ""


def load(conn, url, rest="RETURN *", **options):
    return list(conn.execute(f"LOAD FROM '{url}' {written(options)} {rest}"))


def failure(function, *arguments, **options):
    with pytest.raises(gravel.Error) as raised:
        function(*arguments, **options)
    return raised.value


def refusal(status, code, **headers):
    return Answer(status, f"<Error><Code>{code}</Code></Error>".encode(), headers)


def first_times(count, action, when=lambda request: True):
    """A rule that acts on the first few requests of a kind."""
    seen = itertools.count()
    return lambda request: action if when(request) and next(seen) < count else None


def serve(request, content, suffixes=True):
    """Answers as a web server that knows ranges does."""
    headers = {"ETag": f'"{hashlib.sha1(content).hexdigest()}"', "Accept-Ranges": "bytes"}
    asked = re.fullmatch(r"bytes=(\d*)-(\d+)", request.headers.get("range", ""))
    if not asked or not (asked[1] or suffixes):
        return Answer(200, content, headers)
    start = int(asked[1]) if asked[1] else max(0, len(content) - int(asked[2]))
    part = content[start : int(asked[2]) + 1 if asked[1] else None]
    if not part:
        return Answer(416)
    headers["Content-Range"] = f"bytes {start}-{start + len(part) - 1}/{len(content)}"
    return Answer(206, part, headers)


@dataclasses.dataclass
class Bucket:
    """Gravel reaches it through the proxy, and the tests directly."""

    conn: gravel.Connection
    server: object
    proxy: Proxy
    scheme: str
    name: str
    options: dict

    def url(self, key):
        return f"{self.scheme}://{self.name}/{key}"

    def put(self, key, content):
        self.server.request("PUT", f"/{self.name}/{key}", content)

    def get(self, key):
        return self.server.request("GET", f"/{self.name}/{key}")

    def listing(self):
        query = "restype=container&comp=list" if self.scheme == "az" else "list-type=2"
        listing = self.server.request("GET", f"/{self.name}", query=query).decode()
        return re.findall("<Blob><Name>(.*?)<" if self.scheme == "az" else "<Key>(.*?)<", listing)

    def unfinished_uploads(self):
        return self.server.request("GET", f"/{self.name}", query="uploads=").count(b"<Upload>")

    def load(self, key, rest="RETURN *", **options):
        return load(self.conn, self.url(key), rest, **self.options | options)

    def export(self, query, key, **options):
        self.conn.execute(f"COPY ({query}) TO '{self.url(key)}' {written(self.options | options)}")
