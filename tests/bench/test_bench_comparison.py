"""How the benchmark tells answers apart and turns times into a score."""

from datetime import date, datetime
from decimal import Decimal
from xml.etree import ElementTree

import pyarrow as pa
import pytest
from pyarrow import parquet

from bench import chart, floor, report
from bench.__main__ import execute, make_parser
from bench.answers import digest, dissenters, table_of
from bench.results import FAILED, TIMEOUT, WRONG, Measurement, RowResult, Run


def answer(*results, ordered=False):
    return digest([table_of(result) for result in results], ordered)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ([[3]], [(Decimal(3),)]),
        ([[2**45 + 1]], [[float(2**45 + 1)]]),
        ([[0.1 + 0.2]], [[0.3]]),
        ([[3]], [[2.9999999999999996]]),
        ([[date(2012, 1, 1)]], [[datetime(2012, 1, 1)]]),
        ([[1, "a"], [None, "b"]], [[None, "b"], [1, "a"]]),
        ([["a"]], pa.table({"name": pa.array(["a"]).dictionary_encode()})),
        ([], pa.table({"id": pa.array([], pa.int64())})),
    ],
)
def test_equal_answers(left, right):
    assert answer(left) == answer(right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ([[2**60]], [[2**60 + 1]]),
        ([[0.3]], [[0.3000001]]),
        ([[0]], [[None]]),
        ([[""]], [[None]]),
        ([[1]], [["1"]]),
        ([[1, 2]], [[2, 1]]),
        ([[1, "a"], [2, "b"]], [[1, "b"], [2, "a"]]),
        ([[1], [1], [2]], [[1], [2], [2]]),
        ([[datetime(2012, 1, 1)]], [[datetime(2012, 1, 1, microsecond=1000)]]),
    ],
)
def test_different_answers(left, right):
    assert answer(left) != answer(right)


def test_order_counts_when_asked_for_and_between_calls():
    assert answer([[1], [2]], ordered=True) != answer([[2], [1]], ordered=True)
    assert answer([[1]], [[2]]) != answer([[2]], [[1]])


def test_the_majority_stands_and_then_the_first():
    assert dissenters({"duckdb": "a", "neug": "b", "gravel": "b"}) == {"duckdb"}
    assert dissenters({"duckdb": "a", "gravel": "b"}) == {"gravel"}
    assert dissenters({}) == set()


def row(name, peer_seconds, **others):
    engines = {"duckdb": Measurement(seconds=peer_seconds), "gravel": Measurement(seconds=1)}
    return RowResult(name, engines | others)


def run_of(*rows):
    versions = {"duckdb": "1", "gravel": "1"}
    return Run(1.0, 1, 2, 1, "a <machine>", "today", versions, rows=list(rows))


def test_the_best_peer_is_right_and_fastest():
    assert row("load.a", 4, neug=Measurement(WRONG, 1), ladybug=Measurement(FAILED)).ratio == 4
    assert report.ratio_text(row("load.a", 4, neug=Measurement(TIMEOUT, 3))) == ">3.00x"
    assert row("load.a", 4, gravel=Measurement(WRONG, 1)).ratio is None


def test_the_mean_caps_ratios_and_weighs_families_equally():
    run = run_of(row("load.a", 1000), row("load.b", 5), row("out.a", 2.5), row("write.a", 0.1))
    assert run.family_means() == pytest.approx({"load": 10, "out": 2.5})
    assert run.mean() == pytest.approx(5)


def test_reports_name_failures_and_reused_figures(tmp_path):
    run = run_of(row("load.a", 4), row("out.a", 2, gravel=Measurement(FAILED, detail="no file")))
    run.reused["duckdb"] = "yesterday"
    run.save(tmp_path / "run.json")
    assert Run.load(tmp_path / "run.json") == run
    text = report.markdown(run)
    assert "| load.a | 4 s | 1 s | 4.00x |  |" in text
    assert "duckdb (reused)" in text
    assert "out.a: gravel failed: no file" in text
    drawn = "".join(ElementTree.fromstring(chart.svg(run)).itertext())
    assert "4.00x" in drawn
    assert "(yesterday)" in drawn


def test_reports_show_floors_and_speed_ups():
    load = row("load.a", 4)
    load.floor_seconds, load.one_thread_seconds = 0.8, 1.9
    text = report.markdown(run_of(load))
    assert "| load.a | 4 s | 1 s | 4.00x | 800 ms, 1.25x |" in text
    assert "| load.a | 1.9 s | 1 s | 1.90x |" in text


def test_the_floor_finds_every_page(tmp_path):
    texts = [f"text {number}" for number in range(20_000)]
    path = tmp_path / "texts.parquet"
    parquet.write_table(pa.table({"text": texts}), path, 7_000, data_page_size=1_000)
    plain = b"".join(floor.plain_pages(path))
    assert plain.count(b"text ") == len(texts)


def test_listing_rows_makes_no_files(tmp_path, capsys):
    assert execute(make_parser().parse_args(["--list", "--data", str(tmp_path)])) == 0
    assert "gravel: MATCH (m:Message {id: $id})" in capsys.readouterr().out
    assert list(tmp_path.iterdir()) == []
