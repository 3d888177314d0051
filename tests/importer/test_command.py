"""`gravel import`, and the mappings that it suggests."""

import random
import subprocess
import sys

import pytest

import gravel
from gravel.importer import suggest
from tests.importer.support import HARBOUR, expect, graph_of, harbour_mapping, write
from tests.importer.test_sources import upload
from tests.python.test_shell import NATIVE

yaml = pytest.importorskip("yaml")


def command(*arguments, status=0):
    program = [sys.executable, "-m", "gravel", "import"]
    done = subprocess.run([*program, *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture
def mapping(tmp_path):
    (tmp_path / "mapping.yaml").write_text(yaml.safe_dump(harbour_mapping(), sort_keys=False))
    return tmp_path / "mapping.yaml"


def check_harbour(folder):
    with gravel.Database(folder) as db:
        assert graph_of(db.connect()) == expect(HARBOUR, harbour_mapping())[0]


def test_tables_of_mixed_formats_are_imported_and_replaced_only_when_asked(tmp_path, mapping):
    (tmp_path / "calls").mkdir()
    write(tmp_path, {"ports": HARBOUR["ports"]}, "CSV")
    write(tmp_path, {"ships": HARBOUR["ships"]}, "ORC")
    write(tmp_path / "calls", {"part": HARBOUR["calls"]})
    arguments = mapping, tmp_path, tmp_path / "db"
    assert [line.split() for line in command(*arguments).splitlines()] == [
        ["table", "nodes", "relationships", "unmatched"],
        ["ports", "3", "0", "0"],
        ["ships", "3", "2", "0"],
        ["calls", "0", "3", "0"],
    ]
    assert "--replace" in command(*arguments, status=1)
    command("--replace", *arguments)
    check_harbour(tmp_path / "db")


def test_the_source_may_be_a_url(minio, tmp_path, mapping, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", minio.key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", minio.secret)
    url = f"s3://{upload(minio, write(tmp_path, HARBOUR, 'CSV'))}"
    command(mapping, url, tmp_path / "db", "--option", f"endpoint_override=http://{minio.host}")
    check_harbour(tmp_path / "db")


def test_mistakes_are_explained(tmp_path, mapping, harbour):
    assert "MAPPING" in command(mapping, status=2)
    assert "nothing.yaml" in command("nothing.yaml", harbour, tmp_path / "db", status=1)
    mapping.write_text("one_to_many_relations: {ship: []}")
    assert "Did you mean 'ships'" in command(mapping, harbour, tmp_path / "db", status=1)
    mapping.write_text("a: [")
    assert "line 1" in command(mapping, harbour, tmp_path / "db", status=1)
    assert not (tmp_path / "db").exists()


@pytest.mark.skipif(not NATIVE.is_file(), reason="the native shell is not built")
def test_the_native_shell_names_the_package():
    done = subprocess.run([NATIVE, "import", "--suggest", "."], capture_output=True, text=True)
    assert (done.returncode, "Python package" in done.stderr) == (2, True)


def references(mapping):
    keys = [
        (t, r["foreign_key"]) for t, all in mapping["one_to_many_relations"].items() for r in all
    ]
    for table, link in mapping["many_to_many_relations"].items():
        keys += (table, link["foreign_key_from"]), (table, link["foreign_key_to"])
    return {
        f"{t}.{k['column_name']}": f"{k['reference_table']}.{k['reference_key']}" for t, k in keys
    }


def test_the_corpus_suggestion_imports(corpus, tmp_path):
    text = command("--suggest", corpus / "importer")
    assert references(yaml.safe_load(text)) == {
        "individual.add_id": "address.add_id",
        "i2a.add_id": "address.add_id",
        "i2a.ind_id": "individual.ind_id",
    }
    (tmp_path / "mapping.yaml").write_text(text)
    command(tmp_path / "mapping.yaml", corpus / "importer", tmp_path / "db")
    assert graph_of(gravel.Database(tmp_path / "db").connect()).total() == 3 + 9 + 5 + 2


@pytest.mark.parametrize("file_format", ["Parquet", "CSV"])
def test_keys_are_told_from_look_alikes(tmp_path, file_format):
    draw = random.Random(1)

    def some(values, count):
        return draw.choices(list(values), k=count)

    tables = {
        "countries": {"code": ["NO", "SE", "DK", "FI"], "rank": [4, 3, 2, 1]},
        "employees": {
            "id": range(1, 21),
            "manager_id": [None, *map(float, some(range(1, 5), 19))],
            "born_in": some(["NO", "SE", "DK"], 20),
            "age": some(range(18, 20), 20),
        },
        "badges": {"employee_id": range(1, 11), "colour": some("rgb", 10)},
        "categories": {"id": range(1, 6), "parent_id": [None, 1, 1, 2, 2]},
        "products": {"ProductID": range(1, 31), "CategoryID": some(range(1, 6), 30)},
        "customer": {"c_custkey": range(1, 41)},
        "orders": {
            "id": range(1, 101),
            "o_custkey": [*range(1, 41), *some(range(1, 41), 59), 999],
            "employee_id": some(range(1, 6), 100),
            "total": some(range(1, 20), 100),
        },
        "order_items": {
            "order_id": some(range(1, 101), 300),
            "product_id": some(range(1, 31), 300),
            "quantity": some(range(1, 5), 300),
        },
    }
    mapping = suggest(write(tmp_path, tables, file_format))
    assert references(mapping) == {
        "employees.manager_id": "employees.id",
        "employees.born_in": "countries.code",
        "badges.employee_id": "employees.id",
        "categories.parent_id": "categories.id",
        "products.CategoryID": "categories.id",
        "orders.o_custkey": "customer.c_custkey",
        "orders.employee_id": "employees.id",
        "order_items.order_id": "orders.id",
        "order_items.product_id": "products.ProductID",
    }
    assert {t: m["properties"] for t, m in mapping["many_to_many_relations"].items()} == {
        "order_items": ["quantity"]
    }
    assert mapping["name_mappings"]["categories"] == {"label": "Category"}
