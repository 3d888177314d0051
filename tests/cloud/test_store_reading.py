"""Reading from object stores: names, listings, how much is moved, and faults on the way."""

import gzip
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import gravel
from bench.cloud.proxy import Answer, Cut
from tests.cloud.support import failure, first_times, load, noise, parquet, refusal

ONE = parquet({"x": [1]})


def is_listing(request):
    return "list-type=2" in request.target or "comp=list" in request.target


@pytest.fixture(scope="module")
def wide():
    """Twenty columns in eight row groups, 26 MB."""
    table = noise(160_000, 20)
    return table, parquet(table, row_group_size=20_000, use_dictionary=False, data_page_size=8192)


@pytest.mark.parametrize("bucket", ["s3", "oss", "gs", "az"], indirect=True)
def test_a_small_file_is_previewed_in_one_request(bucket):
    bucket.put("t.parquet", parquet({"x": [1, 2, 3], "y": list("abc")}))
    assert bucket.load("t.parquet", "RETURN * LIMIT 1") == [[1, "a"]]
    assert len(bucket.proxy.requests) == 1


def test_odd_keys_are_read_by_name_and_by_glob(bucket):
    keys = ["09:30+01:00", "a b/1", "a+b/1", "q=why?x=1/f", "100%25 é雪", "<&>#", "[1]", "star*"]
    for number, key in enumerate(keys):
        bucket.put(f"t/{key}.parquet", parquet({"x": [number]}))
    for number, key in enumerate(keys):
        assert bucket.load(f"t/{key}.parquet", "RETURN x") == [[number]]
    for location in ["t/**/*.parquet", "t", "t/", ""]:
        found = bucket.load(location, "RETURN x ORDER BY x", hive_partitioning=False)
        assert found == [[number] for number in range(len(keys))]
    assert bucket.load("t/a?b/*.parquet") == [[1], [2]]


def test_globs_follow_segments_and_list_by_prefix(bucket):
    for number, key in enumerate(["d/a1.csv", "d/a2.csv", "d/b1.csv", "d/s/a3.csv", "dd/a4.csv"]):
        bucket.put(key, f"x\n{number}\n".encode())
    bucket.put("d/_SUCCESS", b"")
    assert bucket.load("d/a*.csv") == [[0], [1]]
    assert ["prefix=d%2Fa" in r.target for r in bucket.proxy.requests] == [True, False, False]
    assert bucket.load("d/[ab]1.csv") == [[0], [2]]
    assert bucket.load("*/a*.csv") == [[0], [1], [4]]
    assert bucket.load("d") == [[0], [1], [2], [3]]
    assert "No file matches" in str(failure(bucket.load, "d/c*.csv"))


def test_a_listing_of_many_pages(s3):
    # MinIO's page token is the last key in Base64, where these characters give + and /.
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: s3.put(f"t/{n:04}>>>???.csv", b"x\n%d\n" % n), range(1005)))
    assert s3.load("t/*.csv") == [[number] for number in range(1005)]
    (second_page,) = [r.target for r in s3.proxy.requests if "continuation-token" in r.target]
    assert re.search("continuation-token=[^&]*%2B[^&]*%2F", second_page)
    assert len(s3.proxy.requests) == 1005 + 2


def test_an_azure_listing_of_many_pages(azure):
    for number in range(3):
        azure.put(f"t/{number}.csv", b"x\n%d\n" % number)

    def in_pages_of_two(request):
        if is_listing(request):
            query = request.target.partition("?")[2].replace("maxresults=5000", "maxresults=2")
            return Answer(200, azure.server.request("GET", f"/{azure.name}", query=query))

    azure.proxy.rule = in_pages_of_two
    assert azure.load("t/*.csv") == [[0], [1], [2]]
    assert sum(map(is_listing, azure.proxy.requests)) == 2


def test_many_small_files_are_in_flight_together(s3):
    for number in range(100):
        s3.put(f"t/{number:03}.parquet", parquet({"x": [number]}))
    together = threading.Barrier(100, timeout=30)
    s3.proxy.rule = lambda request: None if is_listing(request) or together.wait() >= 0 else Cut()
    assert s3.load("t/*.parquet", MAX_RETRIES=0) == [[number] for number in range(100)]


def test_the_next_files_are_fetched_while_one_is_read(s3):
    table = noise(150_000)
    content = parquet(table, use_dictionary=False)
    for number in range(8):
        s3.put(f"t/{number}.parquet", content)
    together = threading.Barrier(8, timeout=30)

    def hold_back_data(request):
        if request.headers.get("range", "").startswith("bytes=4-"):
            together.wait()

    s3.proxy.rule = hold_back_data
    found = s3.load("t", "RETURN count(*), max(c0)", MAX_RETRIES=0)
    assert found == [[8 * 150_000, max(table["c0"])]]
    assert s3.proxy.bytes_sent < 8.1 * len(content)


def test_only_what_is_needed_is_moved(bucket, wide):
    table, content = wide
    bucket.put("t.parquet", content)
    rows = bucket.load("t.parquet", "RETURN * LIMIT 5")
    assert rows == [[column[row] for column in table.values()] for row in range(5)]
    assert bucket.proxy.bytes_sent < 0.1 * len(content)
    bucket.proxy.reset()
    assert bucket.load("t.parquet", "RETURN max(c7)") == [[max(table["c7"])]]
    assert bucket.proxy.bytes_sent < 0.08 * len(content)
    bucket.proxy.reset()
    every = ", ".join(f"max({name})" for name in table)
    assert bucket.load("t.parquet", f"RETURN {every}") == [list(map(max, table.values()))]
    assert bucket.proxy.bytes_sent < 1.02 * len(content)
    assert len(bucket.proxy.requests) < 30


def test_a_file_larger_than_the_memory_limit(s3, wide):
    table, content = wide
    s3.put("t.parquet", content)
    with gravel.Database(memory_limit="24MB", threads=2) as db:
        every = ", ".join(f"min({name})" for name in table)
        found = load(db.connect(), s3.url("t.parquet"), f"RETURN {every}", **s3.options)
    assert found == [list(map(min, table.values()))]


def test_text_files(bucket):
    numbers = noise(200_000)["c0"]
    text = "".join(f"{line}\n" for line in ["x", *numbers]).encode()
    bucket.put("t.csv", text)
    bucket.put("t.csv.gz", gzip.compress(text, 1))
    bucket.put("empty.jsonl", b"")
    for key in ["t.csv", "t.csv.gz"]:
        assert bucket.load(key, "RETURN collect(x)") == [[numbers]]
    assert "is empty" in str(failure(bucket.load, "empty.jsonl"))


@pytest.mark.parametrize("fault", [Answer(500), Answer(429), refusal(503, "SlowDown"), Cut()])
@pytest.mark.parametrize("hits_listing", [False, True])
def test_a_passing_fault_is_retried(s3, fault, hits_listing):
    for number in range(3):
        s3.put(f"t/{number}.parquet", parquet({"x": [number]}))
    s3.proxy.rule = first_times(1, fault, lambda request: is_listing(request) == hits_listing)
    assert s3.load("t/*.parquet") == [[0], [1], [2]]
    assert len(s3.proxy.requests) == 5


def test_ranges_that_are_cut_are_fetched_again(s3, wide):
    table, content = wide
    s3.put("t.parquet", content)
    s3.proxy.rule = first_times(5, Cut(), lambda request: "=-" not in request.headers["range"])
    assert s3.load("t.parquet", "RETURN collect(c3)") == [[table["c3"]]]


def test_retries_are_bounded(s3):
    s3.proxy.rule = lambda request: refusal(503, "SlowDown")
    error = failure(s3.load, "t.parquet", MAX_RETRIES=2)
    assert "HTTP 503 SlowDown after 3 attempts" in str(error)
    assert len(s3.proxy.requests) == 3


@pytest.mark.parametrize("new_rows", [10, 100_000, 150_000])
def test_an_object_that_is_replaced_gives_one_error_and_then_the_new_data(s3, new_rows):
    s3.put("t.parquet", parquet(noise(100_000), use_dictionary=False))
    new = noise(new_rows, seed=2)

    def replace_after_opening(request):
        if "=-" not in request.headers["range"]:
            s3.put("t.parquet", parquet(new, use_dictionary=False))

    s3.proxy.rule = replace_after_opening
    error = failure(s3.load, "t.parquet", "RETURN collect(c0)")
    assert error.detail == "FileChanged"
    assert s3.load("t.parquet", "RETURN collect(c0)") == [[new["c0"]]]


def test_what_is_missing_is_named(bucket):
    error = failure(bucket.load, "none.parquet")
    assert error.detail == "FileNotFound"
    assert re.search(f"{bucket.url('none.parquet')}.*404.*Check the spelling", str(error))
    bucket.name = "elsewhere"
    for key in ["t.parquet", "*.parquet"]:
        assert re.search("(bucket|container) does not exist", str(failure(bucket.load, key)))


def test_a_wrong_region_is_named_and_a_guessed_one_corrected(s3, monkeypatch):
    s3.put("t.parquet", ONE)
    assert "Set S3_REGION='us-east-1'" in str(failure(s3.load, "t.parquet", S3_REGION="eu-west-1"))
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    assert s3.load("t.parquet") == [[1]]
    s3.proxy.rule = lambda _: refusal(301, "PermanentRedirect", **{"x-amz-bucket-region": "ap-1"})
    assert "Set S3_REGION='ap-1'" in str(failure(s3.load, "t.parquet", S3_REGION="us-east-1"))


def test_a_bucket_in_the_host_name(s3):
    s3.put("t/1.parquet", ONE)
    endpoint = s3.proxy.url.replace("127.0.0.1", "localhost")
    assert s3.load("t", ENDPOINT_OVERRIDE=endpoint, PATH_STYLE=False) == [[1]]
    assert {r.headers["host"].split(":")[0] for r in s3.proxy.requests} == {f"{s3.name}.localhost"}


def test_a_file_is_read_without_permission_to_list(s3):
    s3.put("why?.parquet", ONE)
    s3.proxy.rule = lambda request: refusal(403, "AccessDenied") if is_listing(request) else None
    assert s3.load("why?.parquet") == [[1]]
    assert "Cannot list" in str(failure(s3.load, "*.parquet"))


def test_an_endpoint_that_is_no_store(s3):
    s3.proxy.rule = lambda request: Answer(200, b"<html>Welcome</html>")
    assert "Check the endpoint" in str(failure(s3.load, "*.parquet"))


def test_a_registered_file_system_takes_the_place_of_the_built_in_one(s3, db):
    from pyarrow.fs import S3FileSystem

    server = s3.server
    system = S3FileSystem(
        access_key=server.key,
        secret_key=server.secret,
        region=server.region,
        endpoint_override=server.host,
        scheme="http",
    )
    db.register_filesystem("s3", system)
    s3.options = {"ENDPOINT_OVERRIDE": s3.proxy.url}
    assert "ENDPOINT_OVERRIDE" in str(failure(s3.export, "RETURN 1 AS x", "refused.parquet"))
    s3.options = {}
    s3.export("UNWIND [1, 2] AS x RETURN x, x AS k", "t", partition_by="k", format="parquet")
    assert s3.load("t/*/*.parquet") == [[1, 1], [2, 2]]


def test_many_statements_at_once_under_random_faults(s3, db, wide):
    table, content = wide
    s3.put("t.parquet", content)
    generator = random.Random(1)
    s3.proxy.rule = lambda request: generator.choice([Cut(), Answer(503), *[None] * 8])
    before = db.memory_used

    def scan(name):
        with db.connect() as conn:
            url = s3.url("t.parquet")
            return load(conn, url, f"RETURN collect({name})", MAX_RETRIES=20, **s3.options)

    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(scan, table)) == [[[column]] for column in table.values()]
    assert db.memory_used == before
