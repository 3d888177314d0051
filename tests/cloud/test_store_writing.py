"""Exports to object stores appear whole or not at all."""

import dataclasses
import io

import pyarrow.parquet as pq
import pytest

import gravel
from bench.cloud.proxy import Answer, Cut
from tests.cloud.support import failure, first_times, refusal

ROWS = 180_000
PADDING = "p" * 100
# About 19 MB of CSV, which is three parts.
LARGE = f"UNWIND range(1, {ROWS}) AS n RETURN n, '{PADDING}' AS padding"


def large_text():
    return ("n,padding\n" + "".join(f"{n},{PADDING}\n" for n in range(1, ROWS + 1))).encode()


def is_second_part(request):
    return "partNumber=2" in request.target or "00000002&" in request.target


def completes(request):
    return request.method == "POST" and "uploadId" in request.target


@pytest.mark.parametrize("bucket", ["s3", "oss", "gs", "az"], indirect=True)
def test_a_small_export_is_one_request_and_replaces(bucket):
    bucket.put("a b+é.parquet", b"old")
    bucket.export("UNWIND [1, 2] AS x RETURN x", "a b+é.parquet")
    assert pq.read_table(io.BytesIO(bucket.get("a b+é.parquet"))).to_pydict() == {"x": [1, 2]}
    assert len(bucket.proxy.requests) == 1


def test_an_empty_export(bucket):
    bucket.export("UNWIND [] AS x RETURN x", "t.jsonl")
    assert bucket.get("t.jsonl") == b""


@pytest.mark.parametrize("fault", [Answer(500), Cut()])
def test_a_large_export_goes_in_parts_that_are_retried(bucket, fault):
    bucket.proxy.rule = first_times(1, fault, is_second_part)
    bucket.export(LARGE, "t.csv")
    assert bucket.get("t.csv") == large_text()
    assert sum(map(is_second_part, bucket.proxy.requests)) == 2


def test_an_error_inside_a_good_status_is_retried(s3):
    s3.proxy.rule = first_times(1, refusal(200, "InternalError"), completes)
    s3.export(LARGE, "t.csv")
    assert s3.get("t.csv") == large_text()


@pytest.mark.parametrize("query", ["RETURN 1 AS x", LARGE])
def test_endless_throttling_is_an_error_and_leaves_nothing(s3, query):
    s3.proxy.rule = lambda request: refusal(503, "SlowDown") if request.method == "PUT" else None
    assert "after 2 attempts" in str(failure(s3.export, query, "t.csv", MAX_RETRIES=1))
    assert (s3.listing(), s3.unfinished_uploads()) == ([], 0)


def test_a_failed_statement_leaves_the_old_object(bucket):
    bucket.put("t.csv", b"old")
    bucket.conn.configure(parallel=False)
    failing = f"UNWIND range(1, {2 * ROWS}) AS n RETURN 1 / ({2 * ROWS} - n), '{PADDING}'"
    assert failure(bucket.export, failing, "t.csv").kind == "ArithmeticError"
    assert bucket.get("t.csv") == b"old"
    assert bucket.scheme == "az" or bucket.unfinished_uploads() == 0


def test_an_interrupted_upload_is_aborted(s3):
    def interrupt(request):
        if is_second_part(request):
            s3.conn.interrupt()
            return Answer(500)

    s3.proxy.rule = interrupt
    assert failure(s3.export, LARGE, "t.csv").detail == "Interrupted"
    assert (s3.listing(), s3.unfinished_uploads()) == ([], 0)


def test_a_partitioned_export(bucket):
    query = "UNWIND range(1, 6) AS x RETURN x, x % 2 AS k"
    options = {"partition_by": "k", "format": "parquet"}
    bucket.export(query, "t", **options)
    assert [key.split("/")[1] for key in bucket.listing()] == ["k=0", "k=1"]
    assert bucket.load("t", "WHERE k = 1 RETURN x") == [[1], [3], [5]]
    assert "not empty" in str(failure(bucket.export, query, "t", **options))
    bucket.export("RETURN 7 AS x, 2 AS k", "t", overwrite=True, **options)
    assert bucket.load("t") == [[7, 2]]


def test_a_failed_folder_export_takes_its_files_back(s3):
    s3.proxy.rule = lambda r: refusal(403, "AccessDenied") if "k%3D3" in r.target else None
    query = "UNWIND range(1, 4) AS x RETURN x, x AS k"
    assert failure(s3.export, query, "t", partition_by="k", format="csv").detail == "AccessDenied"
    assert s3.listing() == []


def test_many_small_partitions_take_little_memory(s3):
    with gravel.Database(memory_limit="32MB", threads=4) as db:
        tight = dataclasses.replace(s3, conn=db.connect())
        tight.export("UNWIND range(1, 400) AS x RETURN x, x % 40 AS k", "t", partition_by="k")
    assert len(s3.listing()) == 40
    assert s3.load("t", "RETURN sum(x)") == [[80_200]]
