"""EXPORT DATABASE: what comes back, what is refused, and what is left behind."""

import collections
import datetime
import decimal
import io
import json
import os
import random
import tarfile
import threading
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import gravel

FORMATS = ["parquet", "graphar", "icebug", "graph-std"]


def run(conn, *statements):
    for statement in statements:
        conn.execute(statement)
    return conn


def export(conn, target, options=""):
    return conn.execute(f"EXPORT DATABASE $to {options and f'({options})'}", {"to": str(target)})


def reopened(archive, verb="IMPORT DATABASE"):
    conn = gravel.Database(threads=2).connect()
    conn.execute(f"{verb} $archive", {"archive": str(archive)})
    conn.check()
    return conn


def text(entity):
    return repr((sorted(getattr(entity, "labels", ())), sorted(entity.items())))


def contents(conn):
    found = collections.Counter(text(node) for (node,) in conn.execute("MATCH (n) RETURN n"))
    for a, r, b in conn.execute("MATCH (a)-[r]->(b) RETURN a, r, b"):
        found[text(a), r.type, text(r), text(b)] += 1
    return found


def files(folder):
    return {str(path.relative_to(folder)): path.is_file() for path in folder.rglob("*")}


@pytest.fixture
def small(conn):
    return run(
        conn,
        "CREATE NODE TABLE P(id INT64 PRIMARY KEY, name STRING)",
        "CREATE REL TABLE k(FROM P TO P, w DOUBLE)",
        r"""CREATE (a:P {id: 1, name: 'a\nb\rc\r\n'})-[:k {w: 0.1}]->(:P {id: 2, name: ''})
            -[:k]->(a)""",
        "CREATE (:P {id: 3})",
    )


@pytest.fixture
def awkward(conn):
    return run(
        conn,
        """CREATE NODE TABLE D(a INT8 DEFAULT 7, k STRING PRIMARY KEY, t TIMESTAMP_SEC,
           d DURATION DEFAULT duration('P1M'), s STRUCT(x INT16, `y z` DATE[]),
           m MAP(INT64, STRING), n TIMESTAMP_TZ(9), u UINT64, v FLOAT[2], c DECIMAL(30, 4))""",
        "CREATE NODE TABLE Empty(id UUID PRIMARY KEY)",
        "CREATE REL TABLE one(FROM D TO D, FROM Empty TO D, w INT32 DEFAULT 5, MANY_TO_ONE)",
        """CREATE (:D {k: 'x', t: localdatetime('2020-01-01T00:00:01'), s: {x: 1}, v: [1, 2],
           c: 1.5, n: datetime('2020-01-01T00:00:00.000000321Z'), m: [{key: 1, value: 'a'}]})
           -[:one]->(:D {k: 'y', a: -1, u: CAST('18446744073709551615' AS UINT64)})""",
        """CREATE (a {x: 1})-[:R {target: 1, Target: 'b'}]->(b:A:B {x: 'one', X: [1, 2]}),
           (a)-[:R {target: 2.5}]->(b), (a)-[:R]->(b), (b)-[:R {z: time('12:00+01:00')}]->(b),
           (:A {x: 1.0, at: datetime('2020-06-01T12:00[Europe/Oslo]')})-[:A]->(:a:`../b c"\x7f`),
           (:A {x: [1.5]}), (:A {x: true, gone: 1}), (:A {x: duration('PT1.000000001S')}),
           (:Bare)""",
        "MATCH (n:A {gone: 1}) DELETE n",
        "MATCH (n:A {x: 1.0}) REMOVE n:A SET n:C",
        "CREATE INDEX by_x FOR (n:A) ON (n.x)",
        "CREATE CONSTRAINT one_a FOR (n:D) REQUIRE n.a IS UNIQUE",
    )


@pytest.mark.parametrize("verb", ["IMPORT DATABASE", "MOUNT"])
@pytest.mark.parametrize(
    "options", ["", "shard_size=1", "orderings='ordered_by_dest', compression='gzip'"]
)
def test_parquet_keeps_any_graph(awkward, tmp_path, verb, options):
    assert export(awkward, tmp_path, options).warnings == []
    assert contents(reopened(tmp_path, verb)) == contents(awkward)
    assert json.loads((tmp_path / "gravel.json").read_text())["version"] == 1


@pytest.mark.parametrize("format", ["parquet", "graph-std"])
def test_maps_keep_their_own_keys_and_decimals_their_scales(conn, tmp_path, format):
    values = [{"a": 1}, {"b": [{"c": None}, {}]}, {"a": None, "b": []}, None]
    decimals = [decimal.Decimal("1.5"), decimal.Decimal("1.500"), None, None]
    conn.execute(
        """CREATE NODE TABLE T(id INT64 PRIMARY KEY, open ANY, keyed MAP, number ANY,
           typed STRUCT(a INT8, b STRUCT(c DATE)[]))"""
    )
    conn.execute(
        """UNWIND range(0, 3) AS i
           CREATE (:T {id: i, open: $v[i], keyed: $v[i], typed: $v[i], number: $d[i]})""",
        {"v": values, "d": decimals},
    )
    export(conn, tmp_path, f"format='{format}'")
    assert contents(reopened(tmp_path)) == contents(conn)


def test_parquet_keeps_the_schema(awkward, tmp_path):
    export(awkward, tmp_path / "first")
    copy = reopened(tmp_path / "first")
    for query in ("SHOW TABLES", "SHOW INDEXES", "SHOW CONSTRAINTS", "CALL table_info('D')"):
        assert list(copy.execute(query)) == list(awkward.execute(query))
    export(copy, tmp_path / "second")
    first, second = (tmp_path / name / "gravel.json" for name in ("first", "second"))
    assert first.read_text() == second.read_text()
    for statement in (
        "CREATE (:D {k: 'z'})",
        "CREATE (:D {k: 'x', a: 0})",
        "CREATE (:D {k: 'z', a: 0, undeclared: 1})",
        "MATCH (d:D {k: 'x'}) CREATE (d)-[:one]->(d)",
    ):
        with pytest.raises(gravel.Error):
            copy.execute(statement)
    made = "CREATE (d:D {k: 'z', a: 0})-[r:one]->(d), (:A {new: 1}) RETURN toString(d.d), r.w"
    assert list(copy.execute(made)) == [["P1M", 5]]


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_database_and_empty_tables(conn, tmp_path, format):
    export(conn, tmp_path / "none", f"format='{format}'")
    assert not contents(reopened(tmp_path / "none"))
    run(
        conn, "CREATE NODE TABLE P(id INT64 PRIMARY KEY)", "CREATE REL TABLE k(FROM P TO P, w DATE)"
    )
    export(conn, tmp_path / "empty", f"format='{format}', shard_size='1MB'")
    copy = reopened(tmp_path / "empty")
    assert list(copy.execute("SHOW TABLES")) == list(conn.execute("SHOW TABLES"))


CHANGED = """MATCH (a:P)-[r]->(b) RETURN sum(a.id * 3 + b.id), sum(r.w - 100000 * a.id - b.id),
             count(*), sum(size(b.name))"""


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """Several groups of rows on disk, with a hub, gaps, and changes that are not stored yet."""
    draw = random.Random(2)
    nodes = 40_000
    sources = [0 if i % 2 else draw.randrange(nodes) for i in range(300_000)]
    targets = [draw.randrange(nodes) for _ in sources]
    weights = [100_000 * s + t for s, t in zip(sources, targets, strict=True)]
    with gravel.Database(tmp_path_factory.mktemp("changed"), threads=3) as db:
        conn = db.connect()
        conn.execute("COPY P FROM (UNWIND range(0, 39999) AS id RETURN id, toString(id) AS name)")
        rows = pa.table({"s": sources, "t": targets, "w": weights})
        conn.execute("COPY k FROM $rows (from='P', to='P')", {"rows": rows})
        yield run(
            conn,
            """MATCH (p:P) WHERE p.id % 100 = 1 OR 16300 < p.id < 16500 OR p.id > 39990
               DETACH DELETE p""",
            "MATCH (a:P {id: 20000}) CREATE (a)-[:k {w: 2000050000}]->(:P {id: 50000, name: 'z'})",
        )


@pytest.mark.parametrize(
    "options",
    [
        "orderings=['ordered_by_source', 'ordered_by_dest'], shard_size='300KB'",
        "format='icebug', shard_size='300KB'",
        "format='graph-std'",
        "format='graphar', vertex_chunk_size=9000, edge_chunk_size=50000",
        "format='graphar', orderings='ordered_by_dest', shard_size='200KB'",
        "format='graphar', orderings='unordered_by_dest', file_type='csv', vertex_chunk_size=16384",
    ],
)
def test_gaps_hubs_and_recent_changes(changed, tmp_path, options):
    export(changed, tmp_path, options)
    expected = list(changed.execute(CHANGED))
    assert expected[0][1] == 0
    for verb in ("MOUNT", "IMPORT DATABASE"):
        assert list(reopened(tmp_path, verb).execute(CHANGED)) == expected


@pytest.mark.parametrize("file_type", ["parquet", "csv", "json", "orc"])
def test_graphar_keeps_its_types_and_labels(small, tmp_path, file_type):
    run(
        small,
        """CREATE (:T:U {b: true, d: date('1969-07-20'),
           t: localdatetime('2001-02-03T04:05:06.007'),
           f: 1e300, l: ['a', 'b,c'], e: [], n: CAST(3 AS INT8)})
           -[:r {l: [1.5]}]->({x: 1}), (:T)""",
        "MATCH (n:T) WHERE n.b SET n.n = 'text' SET n.n = 4",
    )
    export(small, tmp_path, f"format='graphar', file_type='{file_type}'")
    assert contents(reopened(tmp_path)) == contents(small)


@pytest.mark.parametrize("format", ["icebug", "graph-std"])
def test_a_type_with_several_pairs(conn, tmp_path, format):
    run(
        conn,
        "CREATE NODE TABLE A(x STRING, id INT64 PRIMARY KEY)",
        "CREATE NODE TABLE `B b`(id DATE PRIMARY KEY)",
        """CREATE (a:A {id: 1})-[:r {p: 1}]->(a), (a)-[:r {q: 'q'}]->(b:`B b` {id: date()}),
           (b)-[:s]->(a)""",
    )
    export(conn, tmp_path, f"format='{format}'")
    assert contents(reopened(tmp_path)) == contents(conn)


@pytest.mark.parametrize(
    ("format", "setup", "named", "query", "carried"),
    [
        ("graphar", "(:T {v: duration('P1D')})", r"T\.v \(DURATION", "n.v", ["P1D"]),
        ("graphar", "(:T {v: 1}), (:T {v: 'a'})", r"T\.v \(values of mixed", "n.v", ["1", "a"]),
        ("graphar", "(:T {v: [true]})", r"T\.v \(BOOLEAN\[\]", "n.v", ["[true]"]),
        (
            "graphar",
            "(:T {v: localdatetime('2020-01-01T00:00:00.0001')})",
            r"T\.v .*00:00:00\.0001",
            "right(n.v, 10)",
            [":00.000100"],
        ),
        ("icebug", "(:T {v: CAST(1.5 AS DECIMAL(4, 2))})", r"T\.v \(DECIMAL", "n.v", ["1.50"]),
        ("icebug", "(:T:U), (:T)", "label U of nodes of T", "n.is_U", [True, False]),
        ("graph-std", "({v: 1})", "without a label", "labels(n)", [["Unlabelled"]]),
    ],
)
def test_what_a_format_lacks_is_refused_or_converted(
    conn, tmp_path, format, setup, named, query, carried
):
    conn.execute(f"CREATE {setup}")
    with pytest.raises(gravel.Error, match=named):
        export(conn, tmp_path / "out", f"format='{format}'")
    assert not files(tmp_path)
    result = export(conn, tmp_path / "out", f"format='{format}', unsupported='convert'")
    assert any("cannot hold" in warning for warning in result.warnings)
    copy = reopened(tmp_path / "out")
    assert [value for (value,) in copy.execute(f"MATCH (n) RETURN {query}")] == carried


def test_what_is_left_out_is_named(conn, tmp_path):
    moment = datetime.datetime(2020, 1, 1, 12, tzinfo=datetime.timezone.utc)
    run(conn, "CREATE NODE TABLE T(id INT64 PRIMARY KEY, v INT64 DEFAULT 1, at TIMESTAMP_TZ)")
    conn.execute("CREATE INDEX by_v FOR (n:T) ON (n.v)")
    conn.execute("CREATE (:T {id: 1, at: $at})", {"at": moment})
    warnings = " ".join(export(conn, tmp_path, "format='graphar'").warnings)
    assert all(
        part in warnings for part in ("index by_v", "default of T.v", "T.at is written in UTC")
    )
    found = list(reopened(tmp_path).execute("MATCH (n) RETURN n.at"))
    assert found == [[moment.replace(tzinfo=None)]]


def test_graph_std_carries_any_type(conn, tmp_path):
    conn.execute("CREATE NODE TABLE T(id DECIMAL(5, 2) PRIMARY KEY, v ANY)")
    conn.execute("CREATE (:T {id: $id, v: duration('P1D')})", {"id": decimal.Decimal("1.25")})
    conn.execute("CREATE (:T {id: 2, v: 2})")
    export(conn, tmp_path, "format='graph-std'")
    assert contents(reopened(tmp_path)) == contents(conn)


@pytest.mark.parametrize(
    ("setup", "options", "message"),
    [
        ("(:`a/b`)", "format='icebug'", "table `a/b`"),
        ("(:a), (:A)", "format='graph-std'", "table `A`"),
        ("(:a)-[:r {target: 1}]->(:a)", "format='icebug'", r"r\.target"),
        ("(:a {_graphArOffset: 1})", "format='graphar'", "_graphArOffset"),
        ("(:a {x: 1})", "format='graphar', property_groups=['a(x, y)']", r"a\(x, y\)"),
        ("(:a)", "format='graphar', orderings=['sorted']", "unordered_by_dest"),
        ("(:a)", "format='graphar', edge_chunk_size=0", "at least 1"),
        ("(:a)", "format='icebug', file_type='csv'", "Unknown option 'file_type'"),
        ("(:a)", "format='gml'", "graph-std"),
        ("(:a {x: 1})", "compression='rar'", "zstd"),
    ],
)
def test_refusals_leave_nothing(conn, tmp_path, setup, options, message):
    conn.execute(f"CREATE {setup}")
    with pytest.raises(gravel.Error, match=message):
        export(conn, tmp_path / "out", options)
    assert not files(tmp_path)


def test_a_target_is_replaced_only_when_asked(small, tmp_path):
    target, outside = tmp_path / "out", tmp_path / "outside"
    export(small, target, "format='graphar'")
    outside.mkdir()
    (outside / "kept").touch()
    (target / "link").symlink_to(outside)
    before = files(target)
    with pytest.raises(gravel.Error, match="overwrite=true"):
        export(small, target)
    with pytest.raises(gravel.Error, match="zstd"):
        export(small, target, "overwrite=true, compression='rar'")
    assert files(target) == before
    export(reopened(target, "MOUNT"), target, "overwrite=true, format='icebug'")
    assert not {"link", "vertex", "graph.graph.yml"} & set(files(target))
    assert (outside / "kept").exists()
    assert contents(reopened(target)) == contents(small)


def test_a_database_is_never_overwritten(tmp_path):
    with gravel.Database(tmp_path / "graph") as db:
        conn = run(db.connect(), "CREATE (:A)", "CHECKPOINT")
        for target in (tmp_path, tmp_path / "graph"):
            with pytest.raises(gravel.Error, match="holds a database"):
                export(conn, target, "overwrite=true")


class Flaky(MemoryFileSystem):
    """Notes the files that are opened for writing, and refuses one of them."""

    cachable = False

    def __init__(self, failing):
        super().__init__()
        self.stays_broken = False
        self.store, self.pseudo_dirs, self.failing, self.written = {}, [""], failing, []

    def _open(self, path, mode="rb", **options):
        if "w" in mode:
            self.written.append(path)
            if len(self.written) == self.failing:
                self.failing += self.stays_broken
                raise OSError("the disk is full")
        return super()._open(path, mode, **options)


@pytest.mark.parametrize(
    ("format", "descriptor"),
    [
        ("parquet", "gravel.json"),
        ("graphar", "graph.yml"),
        ("icebug", "schema.cypher"),
        ("graph-std", "metadata.parquet"),
    ],
)
def test_the_descriptor_is_last_and_any_failure_leaves_nothing(db, small, format, descriptor):
    for failing in range(1, 100):
        system = Flaky(failing)
        db.register_filesystem("flaky", system)
        try:
            export(small, "flaky://out", f"format='{format}', shard_size='1MB'")
            break
        except gravel.Error as error:
            assert "the disk is full" in str(error)
            assert system.store == {}
    assert len(system.store) == failing - 1 > 3
    assert descriptor in list(system.store)[-1]


@pytest.mark.parametrize("format", ["parquet", "graphar"])
@pytest.mark.parametrize("stays_broken", [False, True])
def test_a_failed_overwrite_keeps_the_old_archive(db, small, format, stays_broken):
    def held(prefix=""):
        found = {path: system.cat_file(path) for path in system.store if prefix in path}
        return {path.replace(prefix, ""): content for path, content in found.items()}

    for failing in range(1, 100):
        system = Flaky(0)
        db.register_filesystem("flaky", system)
        export(small, "flaky://out", f"format='{format}', compression='snappy'")
        old = held()
        system.written, system.failing, system.stays_broken = [], failing, stays_broken
        try:
            export(small, "flaky://out", f"format='{format}', overwrite=true")
            break
        except gravel.Error as error:
            assert "the disk is full" in str(error)
            is_aside = "They are in 'replaced-1/'" in str(error)
            assert stays_broken or not is_aside
            assert held("replaced-1/" if is_aside else "") == old
    assert held().keys() == old.keys() and held() != old


def test_an_export_is_of_one_snapshot(db, conn, tmp_path):
    add = "CREATE (:A {id: 1})-[:r]->(:B {id: 2})"
    stop = threading.Event()

    def write(other):
        while not stop.is_set():
            other.execute(add)

    conn.execute(add)
    writer = threading.Thread(target=write, args=[db.connect()])
    writer.start()
    try:
        export(conn, tmp_path, "format='graphar'")
    finally:
        stop.set()
        writer.join()
    copy = reopened(tmp_path)
    assert len({len(copy.execute(f"MATCH {p} RETURN 1")) for p in ("(:A)", "(:B)", "()-->()")}) == 1


def test_a_transaction_exports_its_own_changes(small, tmp_path):
    run(small, "BEGIN TRANSACTION", "MATCH (p:P {id: 1}) DETACH DELETE p")
    export(small, tmp_path)
    small.execute("ROLLBACK")
    assert pq.read_table(tmp_path / "nodes_P.parquet")["id"].to_pylist() == [2, 3]


@pytest.mark.parametrize("format", ["parquet", "graphar"])
@pytest.mark.parametrize("name", ["g.zip", "g.tar.gz", "g.TGZ", "g.tar"])
def test_bundles(small, tmp_path, name, format):
    export(small, tmp_path / "folder", f"format='{format}'")
    export(small, tmp_path / name, f"format='{format}'")
    if name.endswith("zip"):
        members = zipfile.ZipFile(tmp_path / name).namelist()
    else:
        with tarfile.open(tmp_path / name) as packed:
            members = packed.getnames()
    assert set(members) == {path for path, is_file in files(tmp_path / "folder").items() if is_file}
    assert contents(reopened(tmp_path / name)) == contents(small)


def test_a_bundle_may_wrap_its_folder(conn, tmp_path):
    run(conn, "CREATE NODE TABLE `Café`(id INT64 PRIMARY KEY)", "CREATE (:`Café` {id: 1})")
    export(conn, tmp_path / "own.zip", "format='icebug'")
    with (
        zipfile.ZipFile(tmp_path / "own.zip") as own,
        zipfile.ZipFile(tmp_path / "g.zip", "w") as new,
    ):
        assert "nodes_Café.parquet" in own.namelist()
        new.writestr("__MACOSX/data/._schema.cypher", "")
        for name in own.namelist():
            new.writestr(f"data/v1/{name}", own.read(name))
    assert contents(reopened(tmp_path / "g.zip")) == contents(conn)


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("../escaped", tarfile.REGTYPE, "outside"),
        ("a/../../escaped", tarfile.REGTYPE, "outside"),
        ("{}/escaped", tarfile.REGTYPE, "outside"),
        ("link", tarfile.SYMTYPE, "a link"),
        ("link", tarfile.LNKTYPE, "a link"),
        ("pipe", tarfile.FIFOTYPE, "a device"),
        ("notes.txt", tarfile.REGTYPE, r"g\.tar\.gz.* is not an archive"),
    ],
)
def test_members_are_confined(conn, tmp_path, monkeypatch, name, kind, message):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with tarfile.open(tmp_path / "g.tar.gz", "w:gz") as packed:
        member = tarfile.TarInfo(name.format(tmp_path))
        member.type, member.linkname = kind, "" if kind == tarfile.REGTYPE else str(tmp_path)
        packed.addfile(member, io.BytesIO())
    with pytest.raises(gravel.Error, match=message):
        conn.execute(f"IMPORT DATABASE '{tmp_path}/g.tar.gz'")
    assert os.listdir(tmp_path) == ["g.tar.gz"]


@pytest.mark.parametrize("name", ["g.zip", "g.tar.gz"])
def test_a_bundle_that_is_cut_short(small, tmp_path, name):
    export(small, tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    for size in (0, 10, len(whole) // 2):
        (tmp_path / name).write_bytes(whole[:size])
        with pytest.raises(gravel.Error, match=name):
            reopened(tmp_path / name)


def test_a_damaged_descriptor_is_an_error_or_harmless(awkward, tmp_path):
    export(awkward, tmp_path, "orderings=['ordered_by_source', 'ordered_by_dest']")
    descriptor = tmp_path / "gravel.json"
    pieces = descriptor.read_text().split(": ")
    draw = random.Random(3)
    details = set()
    for _ in range(200):
        damaged = list(pieces)
        at = draw.randrange(1, len(pieces))
        rest = pieces[at][min(i for i in map(pieces[at].find, ",}\n") if i >= 0) :]
        damaged[at] = draw.choice(["0", "-1", "99", '"INT8"', '"D"', "[]", "null", "true"]) + rest
        descriptor.write_text(": ".join(damaged))
        try:
            contents(reopened(tmp_path, draw.choice(["MOUNT", "IMPORT DATABASE"])))
        except gravel.Error as error:
            details.add(error.detail)
    assert "InvalidArchive" in details
