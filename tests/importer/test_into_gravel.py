"""What a mapping means, with Gravel as the target."""

import datetime
import decimal
import math

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import gravel
from gravel import importer
from gravel.importer import CSVLocalFileSystemImporter, ParquetLocalFileSystemImporter
from tests.importer import support
from tests.importer.support import (
    HARBOUR,
    counts_of,
    expect,
    graph_of,
    harbour_mapping,
    joins,
    refers,
    write,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
every_format = pytest.mark.parametrize("file_format", support.WRITERS)


def run(folder, mapping, target, drop=None, file_format="Parquet"):
    make = getattr(importer, f"{file_format}LocalFileSystemImporter")
    return make(path=folder, data_configuration=mapping, target=target).translate(drop)


def rows(conn, query):
    return sorted(conn.execute(query), key=repr)


@pytest.mark.parametrize("seed", range(120))
def test_any_mapping_gives_the_graph_that_it_means(conn, tmp_path, seed):
    tables, mapping = support.random_job(seed)
    write(tmp_path, tables)
    for drop in (None, True):
        result = run(tmp_path, mapping, conn, drop)
        assert (graph_of(conn), counts_of(result)) == expect(tables, mapping)
    conn.check()


@every_format
def test_every_format_gives_the_same_graph(db, tmp_path, file_format):
    result = run(write(tmp_path, HARBOUR, file_format), harbour_mapping(), db, None, file_format)
    assert (graph_of(db.connect()), counts_of(result)) == expect(HARBOUR, harbour_mapping())
    assert (result.nodes, result.relationships, result.unmatched, result.warnings) == (6, 5, 0, [])
    assert rows(db.connect(), "SHOW INDEXES YIELD labelsOrTypes, properties") == [
        [["Port"], ["name"]],
        [["Port"], ["port id"]],
        [["Ship"], ["sid"]],
    ]


@every_format
def test_the_corpus(conn, corpus, tmp_path, file_format):
    folder = corpus / "importer"
    run(folder, {"one_to_many_relations": {"example": []}}, conn, None, file_format)
    assert rows(conn, "MATCH (n:example) RETURN count(*), sum(size(keys(n)))") == [[3, 9]]
    if file_format != "CSV":
        tables = {
            n: pyarrow.csv.read_csv(folder / f"{n}.csv") for n in ("address", "individual", "i2a")
        }
        folder = write(tmp_path, tables, file_format)
    nodes = {"address": [], "individual": [refers("add_id", "address", "add_id", "LIVES_IN")]}
    result = run(folder, {"one_to_many_relations": nodes}, conn, True, file_format)
    assert (result.nodes, result.relationships) == (9, 5)
    query = "MATCH (i:individual)-->(a:address) WHERE i.add_id = a.add_id RETURN count(DISTINCT i)"
    assert rows(conn, query) == [[5]]
    ends = ("ind_id", "individual", "ind_id"), ("add_id", "address", "add_id")
    mapping = {
        "one_to_many_relations": {"address": [], "individual": []},
        "many_to_many_relations": {"i2a": joins(*ends, "LIVED_IN", properties=["duration"])},
    }
    assert run(folder, mapping, conn, True, file_format).nodes == 9
    assert rows(conn, "MATCH (i)-[r]->(a) RETURN i.ind_id, a.add_id, r.duration") == [
        [1, 2, 5],
        [2, 1, 12],
    ]


@pytest.mark.parametrize("repeats", [False, True])
def test_large_tables_with_and_without_keys(tmp_path, repeats):
    size = 40_000
    ids = [i // 2 * 2 if repeats else i for i in range(size)]
    tables = {"t": {"id": ids, "up": [i // 2 * 2 for i in range(size)]}, "l": {"a": ids, "b": ids}}
    mapping = {
        "one_to_many_relations": {"t": [refers("up", "t", "id", "UP")]},
        "many_to_many_relations": {"l": joins(("a", "t", "id"), ("b", "t", "id"), "SAME")},
    }
    with gravel.Database(tmp_path / "db") as db:
        result = run(write(tmp_path, tables), mapping, db)
    twice = 2 if repeats else 1
    assert counts_of(result) == {"t": [size, twice * size, 0], "l": [0, twice**2 * size, 0]}
    conn = gravel.Database(tmp_path / "db").connect()
    assert rows(conn, "MATCH (a)-[:UP]->(b) WHERE a.up = b.id RETURN count(*)") == [[twice * size]]
    conn.check()


def test_values_stay_as_they_are(conn, tmp_path):
    row = {
        "text": "NULL",
        "price": decimal.Decimal("1.10"),
        "blob": b"\xff",
        "at": datetime.datetime(2024, 1, 1, tzinfo=datetime.timezone.utc),
        "far": math.inf,
        "nested": [{"k": 1}],
    }
    write(tmp_path, {"t": pa.Table.from_pylist([{**row, "nan": math.nan}])})
    run(tmp_path, {"one_to_many_relations": {"t": None}}, conn)
    stored = dict(conn.execute("MATCH (n) RETURN n")[0][0])
    assert math.isnan(stored.pop("nan"))
    assert stored == row


def test_csv_keeps_its_text_matches_across_types_and_takes_options(conn, tmp_path):
    (tmp_path / "a.csv").write_text("id,zip,n,b\n12,007,NA,5\nA7,010,,x\n" + "q,1,1,05\n" * 1)
    (tmp_path / "b.csv").write_text("id;a;price\n5;12;1,5\n")
    mapping = {
        "one_to_many_relations": {
            "a": [refers("b", "b", "id", "AB")],
            "b": [refers("a", "a", "id", "BA")],
        },
        "read_options": {"b": {"delim": ";", "decimal_separator": ","}},
    }
    with pytest.warns(UserWarning) as caught:
        result = CSVLocalFileSystemImporter(tmp_path, mapping, conn).translate()
    assert str(caught[-1].message) == "Table a: foreign keys that match no row: 2"
    assert counts_of(result) == {"a": [3, 1, 2], "b": [1, 1, 0]}
    query = "MATCH (a)-[:AB]->(b)-[:BA]->(a) RETURN a.zip, a.n, b.price"
    assert rows(conn, query) == [["007", "NA", 1.5]]


def test_a_table_may_be_a_partitioned_folder(conn, tmp_path):
    pq.write_to_dataset(pa.table({"id": [1, 2], "day": [5, 6]}), tmp_path / "t.parquet", ["day"])
    run(tmp_path, {"one_to_many_relations": {"t": []}}, conn)
    assert rows(conn, "MATCH (n) RETURN n.id, n.day") == [[1, 5], [2, 6]]


def test_tables_may_share_a_label_and_be_nodes_and_links_at_once(conn, tmp_path):
    tables = {"a": {"id": [1, 2], "to": [2, 3]}, "b": {"id": [2, 3]}}
    mapping = {
        "name_mappings": {"a": {"label": "N"}, "b": {"label": "N"}},
        "one_to_many_relations": {"a": [], "b": []},
        "many_to_many_relations": {"a": joins(("id", "a", "id"), ("to", "b", "id"), "R")},
    }
    assert counts_of(run(write(tmp_path, tables), mapping, conn)) == {
        "a": [2, 4, 0],
        "b": [2, 0, 0],
    }


def test_a_target_with_data_is_refused_replaced_or_added_to(conn, harbour, tmp_path):
    conn.execute("CREATE NODE TABLE Port(code STRING PRIMARY KEY)")
    conn.execute("CREATE (:Port {code: 'x'})-[:Old]->(:Old {a: 1})-[:R]->()")
    conn.execute("CREATE INDEX FOR (n:Old) ON (n.a)")
    with pytest.raises(gravel.UsageError, match="holds data"):
        run(harbour, harbour_mapping(), conn)
    run(harbour, harbour_mapping(), conn, drop=True)
    assert graph_of(conn) == expect(HARBOUR, harbour_mapping())[0]

    more = {
        "ships": {"sid": [10], "home": [1]},
        "calls": {"sid": [7], "pid": [2], "days": [1], "note": ["d"]},
    }
    mapping = harbour_mapping()
    del mapping["one_to_many_relations"]["ports"]
    result = run(write(tmp_path, more), mapping, conn, drop=False)
    assert counts_of(result) == {"ships": [1, 1, 0], "calls": [0, 1, 0]}
    both = {t: {c: v + more.get(t, {}).get(c, []) for c, v in HARBOUR[t].items()} for t in HARBOUR}
    assert graph_of(conn) == expect(both, harbour_mapping())[0]
    with pytest.raises(gravel.Error, match=r"Table ships: .*duplicate key"):
        run(tmp_path, mapping, conn, drop=False)


def test_declared_tables_give_their_types_and_constraints_outlast_a_drop(conn, harbour):
    conn.execute("CREATE NODE TABLE Ship(sid INT8 PRIMARY KEY, home INT8)")
    conn.execute("CREATE CONSTRAINT one_name FOR (p:Port) REQUIRE p.name IS UNIQUE")
    for drop, kind in ((None, "INT8"), (True, "INT64")):
        run(harbour, harbour_mapping(), conn, drop)
        assert graph_of(conn) == expect(HARBOUR, harbour_mapping())[0]
        assert rows(conn, "CALL table_info('Ship') RETURN DISTINCT type") == [[kind]]
        assert rows(conn, "SHOW CONSTRAINTS YIELD name WHERE name IS NOT NULL") == [["one_name"]]


def test_a_late_failure_leaves_the_old_graph(tmp_path, harbour):
    data = bytearray((harbour / "calls.parquet").read_bytes())
    data[4:40] = b"\xff" * 36
    with gravel.Database(tmp_path / "db") as db, db.connect() as conn:
        conn.execute("CREATE (:Old)-[:R]->(:Port {x: 1})")
        before = graph_of(conn)
        (harbour / "calls.parquet").write_bytes(data)
        with pytest.raises(gravel.Error, match=r"Table calls: .*calls\.parquet"):
            run(harbour, harbour_mapping(), conn, drop=True)
        assert (graph_of(conn), conn.in_transaction) == (before, False)
    assert graph_of(gravel.Database(tmp_path / "db").connect()) == before


def test_it_joins_an_open_transaction(conn, tmp_path):
    write(tmp_path, {"t": {"id": [1, 1]}})
    conn.begin_transaction()
    conn.execute("CREATE (:Mine)")
    run(tmp_path, {"one_to_many_relations": {"t": [refers("id", "t", "id", "R")]}}, conn, False)
    assert graph_of(conn).total() == 3 + 4
    conn.rollback()
    assert not graph_of(conn)


SHIPS = ("one_to_many_relations", "ships", 0)
CALLS = ("many_to_many_relations", "calls")


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("indexes",), {}, None),
        (("indices", "ports"), ["nme"], r"indices.ports: .* no column 'nme'. Did you mean 'name'"),
        (("indices", "ports"), "pid", "indices.ports: expected a list"),
        (("indices", "call"), [], "no table 'call'. Did you mean 'calls'"),
        (("name_mappings", "ships", "label"), True, "ships.label: .* put it in quotes"),
        (("name_mappings", "ships", "column_name_mapping"), {}, "mean 'column_names_mapping'"),
        (("name_mappings", "ships", "column_names_mapping"), {"hom": "h"}, "mean 'home'"),
        (("name_mappings", "ships", "column_names_mapping"), {"home": "sid"}, "both be 'sid'"),
        ((*SHIPS, "from_entiti"), True, r"ships\[0\]: .* Did you mean 'from_entity'"),
        ((*SHIPS, "from_entity"), "no", "true or false"),
        ((*SHIPS, "parameters"), {}, None),
        ((*SHIPS, "foreign_key"), {}, "'column_name' is missing"),
        ((*SHIPS, "foreign_key", "column_name"), "Home", r"foreign_key.column_name: .*'home'"),
        ((*SHIPS, "foreign_key", "reference_table"), "port", "reference_table: .*mean 'ports'"),
        ((*CALLS, "foreign_key_to", "reference_key"), "id", "to.reference_key: .*mean 'pid'"),
        ((*CALLS, "properties"), ["stay"], "calls.properties: .* no column 'stay'"),
        (("one_to_many_relations", "boats"), [], r"Table boats: .*boats\.parquet"),
        (("read_options",), {"ships": {"a) x": 1}}, "not the name of an option"),
    ],
)
def test_a_wrong_mapping_is_explained_before_any_change(conn, harbour, path, value, message):
    mapping = section = harbour_mapping()
    for step in path[:-1]:
        section = section[step]
    section[path[-1]] = value
    conn.execute("CREATE (:Old)")
    if message is None:
        assert f"{path[-1]!r} is ignored" in run(harbour, mapping, conn, drop=True).warnings[0]
        return
    with pytest.raises(gravel.Error, match=message):
        run(harbour, mapping, conn, drop=True)
    assert rows(conn, "MATCH (n) RETURN labels(n)") == [[["Old"]]]


def test_wrong_arguments_are_refused(conn):
    mapping = harbour_mapping()
    for targets in ({}, {"target": conn, "memgraph": conn}, {"target": "graph"}):
        with pytest.raises(gravel.UsageError, match="target"):
            ParquetLocalFileSystemImporter(".", mapping, **targets)
    with pytest.raises(gravel.UsageError, match="Parquet, CSV"):
        importer.PyArrowLocalFileSystemImporter(
            ".", importer.PyArrowFileTypeEnum.Default, mapping, conn
        )
    with pytest.raises(KeyError, match="secret_key"):
        importer.ParquetS3FileSystemImporter("bucket", mapping, conn, access_key="a")
    with pytest.raises(KeyError, match="sas_token"):
        importer.CSVAzureBlobFileSystemImporter("container", mapping, conn, account_name="a")
