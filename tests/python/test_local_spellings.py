"""Numbers and dates in CSV files, as countries and spreadsheets spell them."""

import csv
import random
from datetime import date, datetime
from decimal import Decimal

import pytest

import gravel

DAYS = [date(2024, 2, 1), date(2024, 1, 31)]


@pytest.fixture
def query(conn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text, /, **parameters: conn.execute(text, parameters)


def save(cells, separator=";", name="rows.csv", **style):
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator, **style).writerows([("id", "v"), *enumerate(cells)])


def load(query, source="'rows.csv'"):
    return [value for (value,) in query(f"LOAD FROM {source} RETURN v")]


def copy(query, column_type, source="'rows.csv'"):
    query(f"CREATE NODE TABLE T(id INT64 PRIMARY KEY, v {column_type})")
    query(f"COPY T FROM {source}")
    return [value for (value,) in query("MATCH (t:T) RETURN t.v ORDER BY t.id")]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    ("cells", "column_type", "values"),
    [
        (["01/02/2024", "31/01/2024"], "DATE", DAYS),
        (["2/1/2024", "1/31/2024"], "DATE", DAYS),
        (["01.02.2024", "31.01.2024"], "DATE", DAYS),
        (["2024-02-01", "31-01-2024"], "DATE", DAYS),
        (["2024/02/01", "2024/1/31"], "DATE", DAYS),
        (["February 1, 2024", "Jan 31, 2024"], "DATE", DAYS),
        (["1 feb 2024", "31-JAN-2024"], "DATE", DAYS),
        (
            ["2/1/2024 12:05 AM", "1/31/2024 1:02:03.5 pm"],
            "TIMESTAMP",
            [datetime(2024, 2, 1, 0, 5), datetime(2024, 1, 31, 13, 2, 3, 500_000)],
        ),
        (["1.234", "7", "", "-1.234,5", "1,5E-3"], "DOUBLE", [1234.0, 7.0, None, -1234.5, 0.0015]),
        (["1.234", "1,234", "1,234.5"], "DOUBLE", [1.234, 1234.0, 1234.5]),
        (["12.5", "1,234"], "DOUBLE", [12.5, 1234.0]),
        (["1\u202f234,5", "1 000"], "DOUBLE", [1234.5, 1000.0]),
        (["1'234.5", "\u22122"], "DOUBLE", [1234.5, -2.0]),
        (["1,234", "1,234,567", "-5"], "INT64", [1234, 1234567, -5]),
    ],
)
def test_unambiguous_columns_read_as_clean_ones(
    query, separator, quoting, cells, column_type, values
):
    save(cells, separator, quoting=quoting)
    result = query("LOAD FROM 'rows.csv' RETURN v")
    assert (repr([value for (value,) in result]), result.warnings) == (repr(values), [])
    assert copy(query, column_type) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["01/02/2024", "03/04/2024"],
        ["13/02/2024", "02/13/2024"],
        ["31/02/2024"],
        ["31/01/24"],
        ["13-05-1234"],
        ["13.1.2024", "14.2.2024"],
        ["2021.12.17"],
        ["1.2.3", "1.10"],
        ["192.168.100.200"],
        ["12.345.678"],
        ["123 456 789"],
        ["100,200,300"],
        ["1,2", "1,2,3"],
        ["01,5"],
        ["1,234"],
        ["1,5", "1.5"],
        ["1.234.567.890.123.456.789,12"],
        ["May", "March 2024"],
    ],
)
def test_doubtful_values_stay_as_written(query, cells):
    save(cells)
    assert load(query) == cells


def test_the_last_row_can_settle_a_column(query):
    save(["1.234"] * 400_000 + ["0,5"])
    assert list(query("LOAD FROM 'rows.csv' RETURN sum(v)")) == [[1234 * 400_000 + 0.5]]
    assert sum(copy(query, "DECIMAL(9, 1)")) == 1234 * 400_000 + Decimal("0.5")


def test_files_settle_a_column_together(query, tmp_path):
    (tmp_path / "a.csv").write_text("id,v\n0,01/02/2024\n")
    (tmp_path / "b.csv").write_text("id,v\n1,31/01/2024\n")
    assert query("LOAD FROM '*.csv' RETURN v").warnings == []
    assert load(query, "'*.csv'") == copy(query, "DATE", "'*.csv'") == DAYS


@pytest.mark.parametrize(
    ("cell", "column_type", "option", "value"),
    [
        ("01/02/2024", "DATE", "date_format='%d/%m/%Y'", date(2024, 2, 1)),
        ("01/02/2024", "DATE", "date_format='%m/%d/%Y'", date(2024, 1, 2)),
        ("Jan 31, 24", "DATE", "date_format='%b %d, %y'", date(2024, 1, 31)),
        ("1,234", "DOUBLE", "decimal_separator=','", 1.234),
        ("1,234", "DOUBLE", "decimal_separator='.'", 1234),
    ],
)
def test_the_option_in_the_message_settles_it(query, cell, column_type, option, value):
    save([cell], ",")
    with pytest.raises(gravel.Error, match="line 2, column 'v'") as caught:
        copy(query, column_type)
    assert option.split("=")[1] in str(caught.value)
    query("DROP TABLE T")
    source = f"'rows.csv' ({option})"
    assert load(query, source) == copy(query, column_type, source) == [value]


@pytest.mark.parametrize("cells", [["1.5", "2,5"], ["2,5", "1.5"], ["1.5", "2,5", "1,234"]])
def test_a_declared_column_keeps_to_one_spelling(query, cells):
    save(cells)
    with pytest.raises(gravel.Error, match=r"line 3, column 'v'.*decimal_separator"):
        copy(query, "DOUBLE")


def test_dates_can_name_columns_or_start_a_file(query, tmp_path):
    (tmp_path / "a.csv").write_text("land,1/22/2020\nPeru,3\n")
    (tmp_path / "b.csv").write_text("Peru;1/22/2020\nChad;1/23/2020\n")
    assert list(query("LOAD FROM 'a.csv' RETURN `1/22/2020`")) == [[3]]
    assert list(query("LOAD FROM 'b.csv' RETURN count(f1.day)")) == [[2]]


@pytest.mark.parametrize("options", ["", "(header=false)", "(delim=';')"])
def test_exported_text_stays_text(query, options):
    generator = random.Random(options)
    texts = ["123", "1,234.5", "Jan 31, 2024", "31/01/2024", "12,5", "\u22121", "", "a,b", None]
    for _ in range(120):
        names = generator.sample(["f(a, b)", "x;y", "#n", "plain"], generator.randint(1, 3))
        rows = [generator.choices(texts, k=len(names)) for _ in range(generator.randint(1, 3))]
        rows[-1][0] = rows[-1][0] or "7"
        rows[0][0] = "7" if "header" in options and rows[0][0] is None else rows[0][0]
        items = ", ".join(f"row[{index}] AS `{name}`" for index, name in enumerate(names))
        query(f"COPY (UNWIND $rows AS row RETURN {items}) TO 'out.csv' {options}", rows=rows)
        assert list(query(f"LOAD FROM 'out.csv' {options} RETURN *")) == rows
