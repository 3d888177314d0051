"""Plain HTTP and HTTPS: servers of every kind, redirects, time-outs and certificates."""

import multiprocessing
import subprocess
import sys
import threading

import pytest

import gravel
from bench.cloud.proxy import Answer, Proxy
from tests.cloud.support import failure, load, noise, parquet, serve

TABLE = noise(100_000, 2)
CONTENT = parquet(TABLE, use_dictionary=False)
COLLECT = "RETURN collect(c0)"
COLLECTED = [[TABLE["c0"]]]


def serve_table(request):
    return serve(request, CONTENT)


def in_short_ranges(request):
    first, _, last = request.headers["range"].removeprefix("bytes=").partition("-")
    if first:
        request.headers["range"] = f"bytes={first}-{min(int(last), int(first) + 99_999)}"
    return serve_table(request)


SERVERS = {
    "ranges": serve_table,
    "no HEAD": lambda r: Answer(401) if r.method == "HEAD" else serve_table(r),
    "no ranges": lambda r: Answer(200, CONTENT),
    "ranges only in name": lambda r: Answer(200, CONTENT, {"Accept-Ranges": "bytes"}),
    "suffixes ignored": lambda r: serve(r, CONTENT, suffixes=False),
    "suffixes refused": lambda r: Answer(416) if "=-" in r.headers["range"] else serve_table(r),
    "short ranges": in_short_ranges,
}


@pytest.mark.parametrize("kind", SERVERS)
def test_every_kind_of_server(conn, web, kind):
    web.rule = SERVERS[kind]
    assert load(conn, f"{web.url}/t.parquet", COLLECT) == COLLECTED
    assert kind != "no ranges" or len(web.requests) == 1


def test_a_wrong_range_is_not_taken_for_the_right_one(conn, web):
    def always_the_tail(request):
        request.headers["range"] = "bytes=-262144"
        return serve_table(request)

    web.rule = always_the_tail
    assert "another range" in str(failure(load, conn, f"{web.url}/t.parquet", COLLECT))


def test_a_query_and_odd_characters_are_kept(conn, web):
    web.rule = lambda request: serve(request, b"x\n1\n")
    assert load(conn, f"{web.url}/a b/é%2F+.csv?x=%2b+&y=[*]") == [[1]]
    assert [request.target for request in web.requests] == ["/a%20b/%C3%A9%2F+.csv?x=%2b+&y=[*]"]


def test_a_redirect_keeps_its_query_and_is_asked_for_again_when_it_expires(conn, web):
    signed = "/signed?sig=a%2Bb%2f%3D+&long=" + "x" * 4000
    issued = []

    def redirect(request):
        if request.target == "/t.parquet":
            issued.append(f"{signed}&n={len(issued)}")
            return Answer(302, headers={"Location": issued[-1]})
        has_expired = request.target == issued[0] and "=-" not in request.headers["range"]
        return serve_table(request) if request.target in issued and not has_expired else Answer(403)

    web.rule = redirect
    assert load(conn, f"{web.url}/t.parquet", COLLECT) == COLLECTED
    assert len(issued) > 1


def test_credentials_stay_at_their_own_host(conn, web):
    with Proxy() as other:
        other.rule = serve_table
        targets = {"/t.parquet": "/moved", "/moved": f"{other.url}/t"}
        web.rule = lambda request: Answer(302, headers={"Location": targets[request.target]})
        options = {"BEARER_TOKEN": "hush", "HTTP_HEADERS": "X-Key: hush; Cookie: a=hush; b=2"}
        assert load(conn, f"{web.url}/t.parquet", COLLECT, **options) == COLLECTED
        assert load(conn, f"{web.url}/t.parquet".replace("//", "//me:hush@"), COLLECT) == COLLECTED
    for request in web.requests[:2]:
        sent = [request.headers[name] for name in ["authorization", "x-key", "cookie"]]
        assert sent == ["Bearer hush", "hush", "a=hush; b=2"]
    assert web.requests[-1].headers["authorization"].startswith("Basic")
    names = {name for request in other.requests for name in request.headers}
    assert names == {"host", "user-agent", "accept", "range"}


def test_headers_as_a_map(conn, web):
    web.rule = lambda request: serve(request, f"x\n{request.headers['x-key']}\n".encode())
    query = f"LOAD FROM '{web.url}/t.csv' (HTTP_HEADERS={{`X-Key`: $key}}, header=true) RETURN x"
    assert list(conn.execute(query, {"key": "a:b"})) == [["a:b"]]
    assert "line break" in str(failure(conn.execute, query, {"key": "a\r\nOther: b"}))


@pytest.mark.parametrize(
    ("location", "message"), [("/t.csv", "more than 10 times"), ("file:///t.csv", "not HTTPS")]
)
def test_redirects_that_lead_nowhere(conn, web, location, message):
    web.rule = lambda request: Answer(302, headers={"Location": location})
    assert message in str(failure(load, conn, f"{web.url}/t.csv"))


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (Answer(403, b"hush"), "BEARER_TOKEN"),
        (Answer(404), "Check the URL"),
        (Answer(200, b"?"), ""),
    ],
)
def test_a_message_has_advice_and_no_secret(conn, web, answer, advice):
    web.rule = lambda request: answer
    url = f"{web.url}/t.parquet?signature=hush".replace("//", "//me:hush@")
    message = str(failure(load, conn, url))
    assert f"{web.url}/t.parquet" in message and advice in message and "hush" not in message


def test_there_are_no_globs_and_no_writing(conn, web):
    web.rule = lambda request: Answer(404)
    assert "a list of URLs" in str(failure(load, conn, f"{web.url}/*.csv"))
    assert "s3://" in str(failure(conn.execute, f"COPY (RETURN 1) TO '{web.url}/t.csv'"))


def test_a_silent_server_can_be_left(conn, web):
    over = threading.Event()
    web.rule = lambda request: over.wait() and Answer(500)
    url = f"{web.url}/t.csv"
    try:
        assert failure(conn.execute, f"LOAD FROM '{url}' RETURN *", timeout=0.1).detail == "Timeout"
        assert "REQUEST_TIMEOUT" in str(failure(load, conn, url, REQUEST_TIMEOUT=1, MAX_RETRIES=0))
    finally:
        over.set()


def test_certificates_are_verified(conn, secure_web, certificate, monkeypatch):
    secure_web.rule = serve_table
    url = f"{secure_web.url}/t.parquet"
    assert "CA_CERT_FILE" in str(failure(load, conn, url))
    assert load(conn, url, COLLECT, CA_CERT_FILE=str(certificate)) == COLLECTED
    assert load(conn, url, COLLECT, VERIFY_SSL=False) == COLLECTED
    assert "CA_CERT_FILE" in str(failure(load, conn, url)), "no connection is reused"
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert load(conn, url, COLLECT) == COLLECTED
    assert "host's name" in str(failure(load, conn, url.replace("127.0.0.1", "localhost")))


def test_https_is_not_redirected_to_http(conn, secure_web, web, certificate):
    secure_web.rule = lambda request: Answer(302, headers={"Location": web.url})
    error = failure(load, conn, f"{secure_web.url}/t.csv", CA_CERT_FILE=str(certificate))
    assert "not HTTPS" in str(error) and not web.requests


def read_in_child(url):
    assert load(gravel.Database().connect(), url, COLLECT) == COLLECTED


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_makes_its_own_connections(conn, web):
    web.rule = serve_table
    url = f"{web.url}/t.parquet"
    assert load(conn, url, COLLECT) == COLLECTED
    child = multiprocessing.get_context("fork").Process(target=read_in_child, args=(url,))
    child.start()
    child.join()
    assert child.exitcode == 0
    assert load(conn, url, COLLECT) == COLLECTED


def test_libcurl_is_not_loaded_without_a_url():
    script = "import gravel; gravel.Database().connect().execute('RETURN 1')\n"
    script += "assert 'libcurl' not in open('/proc/self/maps').read()"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_list_of_urls_is_opened_together(conn, web):
    together = threading.Barrier(20, timeout=30)

    def answer(request):
        together.wait()
        return serve(request, f"x\n{request.target[1:-4]}\n".encode())

    web.rule = answer
    urls = [f"{web.url}/{number}.csv" for number in range(20)]
    result = conn.execute("LOAD FROM $urls (MAX_RETRIES=0) RETURN x", {"urls": urls})
    assert list(result) == [[number] for number in range(20)]


@pytest.mark.parametrize("use_dictionary", [False, True])
def test_a_preview_asks_for_all_columns_together(conn, web, use_dictionary):
    table = noise(100_000, 4)
    content = parquet(table | {"last": table["c0"]}, use_dictionary=use_dictionary)
    together = threading.Barrier(len(table), timeout=30)

    def answer(request):
        if "=-" not in request.headers["range"]:
            together.wait()
        return serve(request, content)

    web.rule = answer
    found = load(conn, f"{web.url}/t.parquet", "RETURN c0, c1, c2, c3 LIMIT 1", MAX_RETRIES=0)
    assert found == [[column[0] for column in table.values()]]


@pytest.mark.parametrize(("suffix", "count"), [("csv", 1), ("jsonl", 1), ("csv", 70)])
def test_text_is_fetched_once(web, suffix, count):
    row = (
        b"12345,%b\n" % (b"y" * 90) if suffix == "csv" else b'{"a":12345,"b":"%b"}\n' % (b"y" * 80)
    )
    rows = 400_000 // count
    content = (b"a,b\n" if suffix == "csv" else b"") + row * rows
    web.rule = lambda request: serve(request, content)
    urls = [f"{web.url}/{number}.{suffix}" for number in range(count)]
    # What several threads fetch depends on their timing.
    with gravel.Database(memory_limit="100MB", threads=1) as db:
        found = db.connect().execute(f"LOAD FROM {urls} RETURN sum(a)")
        assert list(found) == [[12345 * rows * count]]
    assert web.bytes_sent < 1.5 * len(content) * count
