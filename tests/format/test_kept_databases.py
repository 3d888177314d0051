"""A database that an earlier build stored opens, holds what it held, and takes writes."""

import shutil

import pytest

import gravel

from .contents import DELETED, FOLDER, LINKS, LONG_ROWS, MIXED, ROWS, row

KEPT = [i for i in range(ROWS) if i not in DELETED]


def assert_whole(connection):
    def column(query, **parameters):
        return [value for (value,) in connection.execute(query, parameters)]

    connection.check()
    items = [{name: value for name, value in row(i).items() if value is not None} for i in KEPT]
    assert column("MATCH (n:Item) RETURN properties(n) ORDER BY n.line") == items
    assert column("MATCH (n:Item {key: 'key 599'}) RETURN n.line") == [row(599)["line"]]
    assert column("MATCH (n:Item {colour: 'red'}) RETURN count(n)") == [
        sum(item["colour"] == "red" for item in items)
    ]
    assert column("MATCH (n:Marked) RETURN count(n)") == [1 + sum(item["flag"] for item in items)]
    assert column("MATCH (n:Loose) RETURN n.v ORDER BY n.place") == MIXED
    assert column("MATCH (n:Long) RETURN n.id ORDER BY n.id") == [
        2 * i + i % 2 for i in range(LONG_ROWS)
    ]
    assert column("MATCH (n:Long {id: 3})-[r:Late]->() RETURN [n.note, r.x]") == [["late", [1]]]
    links = sorted(
        [f"key {link['a']}", f"key {link['b']}", -3 if link["w"] == 3 else link["w"]]
        for link in LINKS
        if link["a"] not in DELETED and link["b"] not in DELETED and link["w"] != 2
    )
    for match in ("(a:Item) WITH a MATCH (a)-[l]->(b)", "(b:Item) WITH b MATCH (b)<-[l]-(a)"):
        assert sorted(column(f"MATCH {match} RETURN [a.key, b.key, l.w]")) == links


@pytest.mark.parametrize("version", [1])
def test_a_kept_database(tmp_path, version):
    folder = shutil.copytree(FOLDER / f"version-{version}", tmp_path / "copy")
    for mode in ("r", "w", "r"):
        with gravel.Database(folder, mode=mode) as database:
            assert_whole(database.connect())
    with gravel.Database(folder) as database, database.connect() as connection:
        connection.execute("CREATE (:Item {key: 'new'})")
        for repeat in ("(:Item {key: 'key 1'})", "(:Loose {place: 0})", "(:Long {id: 33999})"):
            with pytest.raises(gravel.Error) as refusal:
                connection.execute(f"CREATE {repeat}")
            assert refusal.value.kind.startswith("Constraint")


def test_a_flipped_byte_in_any_file_is_noticed_or_harmless(tmp_path):
    folder = shutil.copytree(FOLDER / "version-1", tmp_path / "copy")
    for file in [folder / "manifest", *folder.glob("data-*")]:
        stored = file.read_bytes()
        for offset in range(16, len(stored), len(stored) // 40):
            file.write_bytes(stored[:offset] + bytes([stored[offset] ^ 4]) + stored[offset + 1 :])
            try:
                with gravel.Database(folder, mode="r") as database:
                    assert_whole(database.connect())
            except gravel.Error as error:
                assert error.kind == "CorruptionError"
        file.write_bytes(stored)
