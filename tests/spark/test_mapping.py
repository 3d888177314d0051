"""A mapping makes the same graph of DataFrames as the importer makes of files."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gravel.importer import ParquetLocalFileSystemImporter

pytest.importorskip("pyspark")
from gravel.spark import from_mapping

pytestmark = pytest.mark.xdist_group("spark")

TABLES = {
    "people": pa.table({"name": ["a", "b", "c"], "id": [1, 2, 3], "town": [7, None, 9]}),
    "towns": pa.table({"id": [7, 8]}),
    "visits": pa.table({"year": [2001, 2002], "who": [2, 3], "where": [8, 8]}),
}


def key(column, table):
    return {"column_name": column, "reference_table": table, "reference_key": "id"}


MAPPING = {
    "name_mappings": {"people": {"label": "Person", "column_names_mapping": {"id": "number"}}},
    "one_to_many_relations": {
        "people": [{"foreign_key": key("town", "towns"), "label": "houses", "from_entity": True}],
        "towns": [],
    },
    "many_to_many_relations": {
        "visits": {
            "foreign_key_from": key("who", "people"),
            "foreign_key_to": key("where", "towns"),
            "label": "visited",
            "properties": ["year"],
        }
    },
}


def test_frames_of_a_mapping(spark, conn, tmp_path):
    for name, table in TABLES.items():
        pq.write_table(table, tmp_path / f"{name}.parquet")
    unmatched = "Table people: foreign keys that match no row: 1"
    with pytest.warns(match=unmatched):
        ParquetLocalFileSystemImporter(tmp_path, MAPPING, target=conn).translate()
    with pytest.warns(match=unmatched):
        nodes, edges = from_mapping(
            MAPPING, {k: spark.createDataFrame(v) for k, v in TABLES.items()}
        )
    queries = {
        "Person": "MATCH (p:Person) RETURN p.number, p.name, p.town",
        "towns": "MATCH (t:towns) RETURN t.id",
        ("towns", "houses", "Person"): "MATCH (t)-[:houses]->(p) RETURN t.id, p.number",
        ("Person", "visited", "towns"): "MATCH (p)-[v:visited]->(t) RETURN p.number, t.id, v.year",
    }
    found = {name: sorted(map(list, frame.collect())) for name, frame in (nodes | edges).items()}
    assert found == {name: sorted(conn.execute(query)) for name, query in queries.items()}
    assert nodes["Person"].columns == ["number", "name", "town"]
