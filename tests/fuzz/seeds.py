"""What each target starts from: small valid inputs that between them use most of the format."""

import datetime
import decimal
import gzip
import importlib.resources
import io
import pathlib
import re
from random import Random

from tests.corpus import CORPUS
from tests.differential.statements import Writer, random_parameters, with_literals

TESTS = pathlib.Path(__file__).resolve().parents[1]
LARGEST_SEED = 6000


def cypher():
    workload = (TESTS / "c" / "workload.cypher").read_text()
    statements = re.findall(r"^\w.*(?:\n .*)*", workload, re.MULTILINE)
    for script in sorted((TESTS / "queries").glob("*.test")):
        statements += re.findall(r"^> (.*(?:\n .*)*)", script.read_text(), re.MULTILINE)
    random = Random(1)
    for _ in range(100):
        for text in (Writer(random).query()[0], Writer(random).update()):
            statements.append(with_literals(text, random_parameters(random)))
    return [statement.encode() for statement in statements]


def parquet():
    import pyarrow as pa
    import pyarrow.parquet as pq

    numbers = [3, None, -7, 1 << 40, 3, 3, 3, 3, 3, 3]
    texts = ["a", None, "a longer text", "a longer text too", "é"]
    moment = datetime.datetime(2020, 1, 2, 3, 4, 5)
    cases = [
        (numbers, {}),
        (numbers, {"write_page_index": True, "row_group_size": 4}),
        (numbers, {"column_encoding": "DELTA_BINARY_PACKED"}),
        ([1.5, None, 2.5], {"column_encoding": "BYTE_STREAM_SPLIT"}),
        ([True, None, False] * 4, {"column_encoding": "RLE"}),
        (texts, {}),
        (texts, {"column_encoding": "PLAIN"}),
        (texts, {"column_encoding": "DELTA_BYTE_ARRAY"}),
        (texts, {"column_encoding": "DELTA_LENGTH_BYTE_ARRAY"}),
        ([decimal.Decimal("1.25"), None], {}),
        ([moment, None], {"use_deprecated_int96_timestamps": True}),
        (pa.array([moment], pa.timestamp("ns", "UTC")), {"store_schema": True}),
        ([[1, None], None, [], [2]], {}),
        ([{"x": [[1.5], None], "y": {"z": "a"}}, None], {}),
        (pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())), {}),
        *(
            (texts * 4, {"compression": name})
            for name in ("snappy", "zstd", "gzip", "lz4", "brotli")
        ),
    ]
    for values, options in cases:
        for version in ("1.0", "2.0"):
            file = io.BytesIO()
            defaults = {"compression": "none", "store_schema": False, "data_page_version": version}
            defaults["use_dictionary"] = "column_encoding" not in options
            pq.write_table(pa.table({"a": values}), file, **defaults | options)
            yield file.getvalue()


def csv():
    texts = [
        'a,b,c\n1,2.50,"{x: [2020-01-01]}"\n2,,"say ""hi""\nthere"\n',
        "# note\r\ntitle\r\n\r\na;b;c\r\n01/02/2024;true;12:00:00+01:00\r\n;false;\r\n",
        ":ID\tname:string[]\tn:int\t:LABEL\n1\ta;b\t7\tA;B\n",
        'a;b;c;d\n1.234,5;"1,234.5";Jan 31, 2024 9:30 PM;31.01.2024\n0,5;"7";31-Jan-2024;1/31/24\n',
        "a|b\n'x\\'y'|2024-01-31 12:00:00.5\n é |1e9\n",
    ]
    plain = [text.encode() for text in texts]
    return [
        *plain,
        texts[0].encode("utf-16"),
        b"a,b\n\xe9,\x80\n",
        gzip.compress(plain[0], mtime=0),
    ]


def json():
    return [
        b'{"a": 1, "b": [1.5, null], "c": {"d": "\\u00e9\\n"}}\n{"a": "2020-01-01", "e": true}\n',
        b'[{"a": 123456789012345678901234567890, "b": [[{}], []]}, {"a": -1e300, "b": [1, "x"]}]',
        b'[1, "two", null]',
    ]


def small():
    folder = importlib.resources.files("tzdata.zoneinfo")
    zones = [(folder / name).read_bytes() for name in ("UTC", "Europe/Dublin", "America/Nuuk")]
    typed_texts = [
        b"STRUCT(a INT8[], b MAP(STRING, DOUBLE))={a: [1, null], 'b': {\"k\": 1e3}}",
        b"DECIMAL(9, 2)[]=[1.25, -3]",
        b"TIMESTAMP_TZ=2024-01-31T12:00:00.5+01:00",
        b"DATE=2024-W05-3",
        b"TIME=12:00:01.25",
        b"INTERVAL=P1Y2M3.5DT4H",
        b"INTERVAL=1 day 2 hours",
        b"UUID=123e4567-e89b-12d3-a456-426614174000",
        b"BLOB=a\\x00",
    ]
    by_parser = [
        zones,
        typed_texts,
        [b"my.proc(x :: INTEGER?, l :: LIST OF STRING) :: (out :: STRING?)"],
        [b"http://me:word@127.0.0.1:80/a=1/b=x%20y/c.csv?k=v+w#part"],
        [b"1.5GiB"],
        [b"[profile default]\nregion = a\n[default]\naws_access_key_id=b\r\n"],
        [b"AccountName=a;AccountKey=YQ==;"],
        [bytes([kind, 2, 2, 2, 2]) for kind in range(20)],
    ]
    return [bytes([parser]) + seed for parser, seeds in enumerate(by_parser) for seed in seeds]


# The targets for archives, the log and the manifest write their own.
SEEDS = {
    "cypher": cypher,
    "parquet": parquet,
    "csv": csv,
    "json": json,
    "small": small,
    "archive": list,
    "log": list,
    "manifest": list,
}


def public_seeds(target):
    """What the test corpus, if it is there, adds for a long run."""
    if target == "cypher":
        features = "".join(path.read_text() for path in sorted(CORPUS.glob("tck/**/*.feature")))
        return [text.encode() for text in re.findall(r'"""\s*(.*?)\s*"""', features, re.DOTALL)]
    paths = sorted(CORPUS.glob(f"**/*.{target}"))
    return [path.read_bytes() for path in paths if path.stat().st_size <= LARGEST_SEED]


PAGES = {
    "cypher": ["cypher", "functions", "temporal", "types", "algorithms"],
    "small": ["types"],
    "archive": ["archives"],
}
NUMBERS = ["9223372036854775807", "-9223372036854775808", "4294967296", "1e308", "NaN"]
TEXTS = ["null", "true", "[]", "{}", '""', "\r\n", "\ufeff", "\\ud83d", "2024-02-29", "T23:59:60Z"]


def words(target):
    """Awkward values; and keywords, functions and operators, as the manual spells them."""
    pages = [(TESTS.parent / "docs" / f"{page}.md").read_text() for page in PAGES.get(target, [])]
    code = " ".join(re.findall(r"`([^`\n]+)`", " ".join(pages)))
    return sorted({*re.findall(r"[A-Za-z_.]{2,60}\(?", code, re.ASCII), *NUMBERS, *TEXTS})
