"""CSV and TSV files as people save them: dialects, inference and bad rows."""

import csv
import datetime
import gzip
import io
import random

import pytest

import gravel

PEOPLE = [[1, "Zoë", 1.5], [2, "Bob, Jr", -20.25]]


def load(path, options="", tail="RETURN *", threads=2):
    with gravel.Database(None, threads=threads) as database:
        return database.connect().execute(f"LOAD FROM '{path}' {options} {tail}")


@pytest.fixture
def read(tmp_path):
    def read_text(content, options="", tail="RETURN *", name="rows.csv", threads=2):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path, options, tail, threads)

    return read_text


@pytest.mark.parametrize(
    "content",
    [
        'id,name,score\n1,Zoë,1.5\n2,"Bob, Jr",-20.25',
        '\ufeffid,name,score\r\n1,Zoë,1.5\r\n2,"Bob, Jr",-20.25\r\n\r\n',
        'id,name,score\r1,Zoë,1.5\r2,"Bob, Jr",-20.25\r',
        "id;name;score\n1;Zoë;1.5\n\n  \n2;Bob, Jr;-20.25\n;;\n;;\n",
        "id\tname\tscore\n1\tZoë\t1.5\n2\tBob, Jr\t-2.025e1\n",
        "sep=|\nid|name|score\n1|Zoë|1.5\n2|Bob, Jr|-20.25\n",
        '"id","name","score"\n"1","Zoë","1.5"\n"2","Bob, Jr","-20.25"\n',
        'id, name, score\n1, Zoë, 1.5\n2, "Bob, Jr", -20.25\n',
        'id ,name ,score ,\n1,Zoë, 1.5 ,\n2,"Bob, Jr",-20.25\n',
        '# Exported, "today\n# by us\nid,name,score\n1,Zoë,1.5\n# aside,"\n2,"Bob, Jr",-20.25\n',
        'Report,,\n,,\nid,name,score\n1,Zoë,1.5\n2,"Bob, Jr",-20.25\n',
        'Report\nid,name,score\n1,Zoë,1.5\n2,"Bob, Jr",-20.25\n',
        'id:ID(Person),name,x:IGNORE,score:double\n1,Zoë,,1.5\n2,"Bob, Jr",,-20.25\n',
        "id\tname\tscore\n1\tZoë\t1.5\n2\tBob, Jr\t-20.25\n".encode("utf-16"),
        gzip.compress(b"id|name|score\n1|Zo\xc3") + gzip.compress(b"\xab|1.5\n2|Bob, Jr|-20.25\n"),
    ],
    ids=lambda content: None if isinstance(content, str) else "bytes",
)
def test_dialects_are_detected(read, content):
    result = read(content)
    assert result.column_names() == ["id", "name", "score"]
    assert list(result) == PEOPLE


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ("# Graph\n# From\tTo\n0\t1\n# more\n0\t2\n", "", [[0, 1], [0, 2]]),
        ("% sym\n1  2\n 10 3 \n", "", [[1, 2], [10, 3]]),
        ("#id,n\n1,2\n", "", [[1, 2]]),
        ("colour,n\n#ff0000,2\n", "", [["#ff0000", 2]]),
        ("ann,bob\nbob,cy\n", "", [["ann", "bob"], ["bob", "cy"]]),
        ("ann,bob\ncy,di\n", "(header=false)", [["ann", "bob"], ["cy", "di"]]),
        ("full name\nAnn Lee\n", "", [["Ann Lee"]]),
        ("tags\na|b\nc|d\n", "", [["a|b"], ["c|d"]]),
        ("full name\n1 2\n3 4\n", "", [[1, 2], [3, 4]]),
        ("size\n1 2\n", "", [["1 2"]]),
        ("DE8937,x\nGB2960,y\n", "", [["DE8937", "x"], ["GB2960", "y"]]),
        ("# Codes\n#\n#note\n#code\tname\nAD\tAndorra\n", "", [["AD", "Andorra"]]),
        ("#f00,1\n#0f0,2\nblue,3\n", "", [["#f00", 1], ["#0f0", 2], ["blue", 3]]),
        ('a,b\n5" disk,"say \\"hi\\" now"\n', "", [['5" disk', 'say "hi" now']]),
        ('a,b\n"C:\\",1\n', "", [["C:\\", 1]]),
        ('a\tb\n"Weird Al" Y\t1\n', "", [['"Weird Al" Y', 1]]),
        ("a|b\n'x|y'|\"\n", "(delim='|', quote=\"'\")", [["x|y", '"']]),
        ('a,b\n,""\n" x ", y \n', "", [[None, ""], [" x ", " y "]]),
        ("a,b\nx, y \n", "(trim=true)", [["x", "y"]]),
        ('a,b\nNA,"NA"\n1,\n', "(null_strings=['NA'])", [[None, "NA"], [1, ""]]),
        ("a,b,c\n1\n2,3\n", "(null_padding=true)", [[1, None, None], [2, 3, None]]),
        ("a,b\n1,2\n,\n3,4\n", "(skip_empty_rows=true)", [[1, 2], [3, 4]]),
        ("x\ny\na,b\n1,2\n", "(skip=2)", [[1, 2]]),
        ("a,b\n1,true\n", "(all_text=true)", [["1", "true"]]),
        ("a,b\n1,true\n", "(infer_columns=['b'])", [["1", True]]),
        (
            "a;b\n1,5;31.01.2024\n",
            "(decimal_separator=',', date_format='%d.%m.%Y')",
            [[1.5, datetime.date(2024, 1, 31)]],
        ),
        ("a,b\nZoë,€\n".encode("cp1252"), "(encoding='windows-1252')", [["Zoë", "€"]]),
        (":START_ID,tags:int[],:END_ID\n1,3;4,2\n", "", [[1, 2, [3, 4]]]),
        ("n,id:ID(P){id-type:string}\n1,2\n", "", [["2", 1]]),
        ("a,a,\n1,2,3\n", "", [[1, 2, 3]]),
    ],
)
def test_rows_are_read_as_meant(read, content, options, rows):
    assert list(read(content, options)) == rows


@pytest.mark.parametrize(
    "cells",
    [
        ["70000000000000000001", "70000000000000000002"],
        ["00815", "815"],
        ["+4930123", "4930123"],
        ["01/02/2024", "03/04/2024"],
        ["9007199254740993", "0.5"],
        ["9007199254740993.5", "1"],
        ["0.12345678901234567890", "1"],
        ["12E345", "1"],
        ["1e-999", "1"],
        ["2024-02-30", "2024-02-01"],
        ["2024-01-01", "2024-01-01 10:00:00"],
        ["Nan", "Inf"],
        ["true", "1"],
    ],
)
def test_inference_alters_no_value(read, cells):
    assert list(read("key\n" + "\n".join(cells))) == [[cell] for cell in cells]


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        (["-9223372036854775808", "0"], None),
        (["1", "0.30000000000000004", "NaN"], ["1.0", "0.30000000000000004", "NaN"]),
        (["TRUE", "false"], ["true", "false"]),
        (["2024-02-29T10:00:00.123456789", "1999-01-01T00:00:01"], None),
        (["2024-02-29T10:00:00.123456789", "9999-01-01T00:00:01"], None),
        (["2024-02-29T10:00:01Z", "2024-02-29T10:00:01+05:30"], None),
        (["10:00:01.500", "23:59:59"], None),
    ],
)
def test_inferred_types_keep_every_digit(read, cells, texts):
    rows = list(read("v\n" + "\n".join(cells), tail="RETURN v, toString(v)"))
    assert [text for _, text in rows] == (texts or cells)
    assert not any(isinstance(value, str) for value, _ in rows)


def test_a_late_value_decides_the_type(read):
    content = "a,b,c\n" + "815,1,7\n" * 700_000 + "00815,0.5,n/a\n"
    result = read(content, tail="RETURN a, b, c, count(*) ORDER BY a")
    assert list(result) == [["00815", 0.5, "n/a", 1], ["815", 1.0, "7", 700_000]]
    assert len(result.warnings) == 1
    assert "line 700002: column 'c' is read as text because of 'n/a'" in str(result.warnings[0])


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (
            "a;b\nx;1,234\n",
            "1234, set decimal_separator='.'; if it is 1.234, set decimal_separator=','",
        ),
        ("a;b\n0,5;1.234\n", "column 'b' is read as text because of '1.234'"),
        ('a,b\nx,"12,5"\n', "12.5, set decimal_separator=','"),
        ("a,b\nx,01/02/2024\n", "date_format='%d/%m/%Y' if the day comes first, or '%m/%d/%Y'"),
        ("a,b\nx,31/01/24\n", "date_format='%d/%m/%y'"),
        ("a,b\nx,1/2/2024 1:00 PM\n", "timestamp_format='%d/%m/%Y %I:%M %p'"),
        ("a,b\n" + "x,1\n" * 5000 + 'y,"1,234"\n', "line 5002: column 'b'"),
        ('"1","2"\n"3","4"\n', "only values in quotes"),
        ("a,b\nx,123 456 789\ny,1.2.24\n", None),
        ("a,b\n1,x\n2,y\nTotal,\n", "line 4: column 'a' is read as text because of 'Total'"),
        ("Report\n\na,b\n1,2\n", "line 3 is taken for a title"),
        ("Details,\nname,city\nAnn,Rome\n", "column 'f1' no name"),
        ('zip,ip,code\n00815,10.0.0.1,"1"\n10115,10.0.0.2,"2"\n', None),
    ],
)
def test_surprises_are_warned_of(read, content, warning):
    warnings = read(content).warnings
    assert [warning in text for text in warnings] == ([True] if warning else [])


def test_empty_cells_are_null(read):
    assert list(read("id,name\n1,a\n,\n2,b\n", tail="WHERE id IS NOT NULL RETURN count(*)")) == [
        [2]
    ]


def awkward_rows(count):
    generator = random.Random(1)
    pieces = [",", '"', "\n", "\r\n", '\n7,"8",9\n', "plain text", "é", '","']
    return [
        [key, "<" + "".join(generator.choices(pieces, k=key % 30)), -key] for key in range(count)
    ]


@pytest.mark.parametrize("threads", [1, 8])
def test_quoted_line_ends_survive_any_thread_count(read, threads):
    rows = awkward_rows(150_000)
    rows[70_000][1] = "1,2,3\n" * 1_000_000
    text = io.StringIO()
    csv.writer(text).writerows([["key", "text", "minus"], *rows])
    assert list(read(text.getvalue(), threads=threads)) == rows


def test_a_last_row_longer_than_the_buffer_is_kept(read):
    content = "a,b\n" + "1,x\n" * 10 + "2," + "y" * 9_000_000
    assert list(read(content, tail="RETURN max(size(b))")) == [[9_000_000]]
    with pytest.raises(gravel.Error, match=r"line 12: .*max_row_size"):
        read(content, "(max_row_size='1MiB')")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\n" + "x\n" * 1040 + '""z""', r"line 1042, column 'a': A quote"),
        ('a,b\n"1\n1",2\n3,"open\n5,6\n', r"line 4, column 'b': A quote"),
        ("a,b\r\n1,2\r\n\r\n3\r\n4,5\r\n", r"line 4, column 'b': Expected 2 fields"),
        ("a,b\n1,2\n3,4,5\n6,7\n", r"line 3: Expected 2 fields separated by ',', but found 3"),
        (b"a,b\n1,caf\xe9\n", r"line 2, column 'b': .*encoding="),
        ("a,b:int\n1,2\n3,x\n", r"line 3, column 'b': .*'x'"),
        (gzip.compress(b"a,b\n1,2\n")[:-6], r"rows\.csv: "),
        ("", r"rows\.csv is empty"),
    ],
    ids=range(8),
)
def test_errors_name_the_place(read, content, message):
    with pytest.raises(gravel.Error, match=message):
        list(read(content))


def test_bad_lines_cost_no_good_neighbour(tmp_path):
    lines = [f"{key},name {key},{key}\n" for key in range(200_000)]
    for key in range(1000, 200_000, 4000):
        lines[key] = f"{key},name\n{key},{key}\n"
    lines[3] = '3,"stray,3\n'
    lines[5] = "5,five,x\n"
    (tmp_path / "rows.csv").write_text("id,name,n\n" + "".join(lines))
    with gravel.Database(None) as database:
        connection = database.connect()
        connection.execute("CREATE NODE TABLE T(id INT64 PRIMARY KEY, name STRING, n INT32)")
        copied = connection.execute(f"COPY T FROM '{tmp_path}/rows.csv' (ignore_errors=true)")
        assert list(copied) == [[200_000 - 52, 0, 102]]
        assert list(connection.execute("MATCH (t:T) WHERE t.n <> t.id RETURN count(*)")) == [[0]]


def test_declared_columns_are_not_guessed_at(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text('1.50,"[1, 2]",1 day\n2.0,"[]",PT1S\n\n')
    with gravel.Database(None) as database:
        connection = database.connect()
        connection.execute(
            "CREATE NODE TABLE T(id STRING PRIMARY KEY, tags INT64[], wait INTERVAL)"
        )
        connection.execute(f"COPY T FROM '{path}'")
        rows = connection.execute("MATCH (t:T) RETURN t.id, t.tags, toString(t.wait) ORDER BY t.id")
        assert list(rows) == [["1.50", [1, 2], "P1D"], ["2.0", [], "PT1S"]]
        with pytest.raises(gravel.Error, match=r"rows\.csv, line 1"):
            connection.execute(f"COPY T FROM '{path}'")


def test_blank_lines_among_keys_are_no_rows(tmp_path):
    (tmp_path / "keys.csv").write_text("id\n1\n\n  \n2\n\n\n")
    with gravel.Database(None) as database:
        assert list(database.connect().execute(f"COPY T FROM '{tmp_path}/keys.csv'")) == [[2, 0, 0]]


def test_names_stand_in_for_a_header(read):
    result = read("Ada,007,a;b\nBo,008,c\n", "(names=['name', ':ID(Person)', 'tags:string[]'])")
    assert result.column_names() == ["id", "name", "tags"]
    assert list(result) == [["007", "Ada", ["a", "b"]], ["008", "Bo", ["c"]]]
    assert list(read("x,y\n1,2\n", "(names=['a', 'b'], header=true)", "RETURN b")) == [[2]]
    with pytest.raises(gravel.Error, match="names lists 1 columns, but the first row has 2"):
        read("1,2\n", "(names=['a'])")
