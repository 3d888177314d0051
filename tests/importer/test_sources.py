"""Tables from object stores, and from a user's own file system or loader."""

import datetime
import decimal
import uuid
import zoneinfo

import pytest

import gravel
from gravel import importer
from gravel.importer import (
    DataLoader,
    FileSystemHandler,
    LocalFileSystemHandler,
    PyArrowDataLoader,
    PyArrowFileTypeEnum,
    PyArrowImporter,
    TableToGraphImporter,
    _sources,
)
from tests.importer import support
from tests.importer.support import HARBOUR, expect, graph_of, harbour_mapping, rows_of, write

EXPECTED = expect(HARBOUR, harbour_mapping())[0]


def upload(server, folder, **creation):
    name = uuid.uuid4().hex
    server.request("PUT", f"/{name}", **creation)
    for path in folder.glob("*.*"):
        server.request("PUT", f"/{name}/{path.name}", path.read_bytes())
    return name


def azure_keys(azurite):
    pytest.importorskip("adlfs")
    keys = {"account_name": azurite.account, "account_key": azurite.key}
    endpoint = f"BlobEndpoint=http://{azurite.host}/{azurite.account}"
    text = f"AccountName={azurite.account};AccountKey={azurite.key};{endpoint}"
    return {**keys, "connection_string": text}


def test_a_custom_azure_importer_in_three_steps(azurite, db, harbour):
    adlfs = pytest.importorskip("adlfs")

    class AzureBlobFileSystemHandler(FileSystemHandler):
        def __init__(self, container_name, **kwargs):
            super().__init__(fs=adlfs.AzureBlobFileSystem(**kwargs))
            self._container_name = container_name

        def get_path(self, collection_name):
            return f"{self._container_name}/{collection_name}"

    class PyArrowAzureBlobImporter(PyArrowImporter):
        def __init__(
            self, container_name, file_extension_enum, data_configuration, memgraph=None, **kwargs
        ):
            super().__init__(
                file_system_handler=AzureBlobFileSystemHandler(
                    container_name=container_name, **kwargs
                ),
                file_extension_enum=file_extension_enum,
                data_configuration=data_configuration,
                memgraph=memgraph,
            )

    PyArrowAzureBlobImporter(
        container_name=upload(azurite, harbour, query="restype=container"),
        file_extension_enum=PyArrowFileTypeEnum.Parquet,
        data_configuration=harbour_mapping(),
        memgraph=db,
        **azure_keys(azurite),
    ).translate(drop_database_on_start=True)
    assert graph_of(db.connect()) == EXPECTED


@pytest.mark.parametrize("file_format", support.WRITERS)
def test_azure(azurite, conn, tmp_path, file_format):
    name = upload(azurite, write(tmp_path, HARBOUR, file_format), query="restype=container")
    make = getattr(importer, f"{file_format}AzureBlobFileSystemImporter")
    make(name, harbour_mapping(), target=conn, **azure_keys(azurite)).translate()
    assert graph_of(conn) == EXPECTED


@pytest.mark.parametrize("file_format", support.WRITERS)
def test_s3(minio, conn, tmp_path, file_format):
    name = upload(minio, write(tmp_path, HARBOUR, file_format))
    make = getattr(importer, f"{file_format}S3FileSystemImporter")
    keys = {
        "access_key": minio.key,
        "region": minio.region,
        "endpoint_override": f"http://{minio.host}",
    }
    make(name, harbour_mapping(), conn, secret_key=minio.secret, **keys).translate()
    with pytest.raises(gravel.Error, match="Table ports") as caught:
        make(name, harbour_mapping(), conn, secret_key="not-the-secret", **keys).translate(True)
    assert "not-the-secret" not in str(caught.value)
    assert graph_of(conn) == EXPECTED


class Handler(FileSystemHandler):
    def __init__(self, fs, root):
        super().__init__(fs)
        self.root = root

    def get_path(self, collection_name):
        return f"{self.root}/{collection_name}"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(10))
def test_any_fsspec_file_system(conn, tmp_path, seed):
    tables, mapping = support.random_job(seed)
    handler = Handler(pytest.importorskip("fsspec").filesystem("file"), f"file://{tmp_path}")
    write(tmp_path, tables)
    PyArrowImporter(handler, PyArrowFileTypeEnum.Parquet, mapping, conn).translate()
    assert graph_of(conn) == expect(tables, mapping)[0]


class Rows(DataLoader):
    def __init__(self, tables):
        super().__init__(file_extension="", file_system_handler=None)
        self.tables = tables
        self.calls = []

    def load_data(self, collection_name, is_cross_table=False):
        self.calls.append((collection_name, is_cross_table))
        reused = {}
        for row in self.tables[collection_name]:
            reused.clear()
            reused.update(row)
            yield reused


def test_a_custom_loader_is_read_once(conn):
    loader = Rows({name: rows_of(columns) for name, columns in HARBOUR.items()})
    TableToGraphImporter(loader, harbour_mapping(), conn).translate()
    assert graph_of(conn) == EXPECTED
    assert loader.calls == [("ports", False), ("ships", False), ("calls", True)]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("empty", HARBOUR)
def test_a_custom_loader_may_have_no_rows(conn, empty):
    tables = {**HARBOUR, empty: {column: [] for column in HARBOUR[empty]}}
    loader = Rows({name: rows_of(columns) for name, columns in tables.items()})
    result = TableToGraphImporter(loader, harbour_mapping(), conn).translate()
    assert (graph_of(conn), support.counts_of(result)) == expect(tables, harbour_mapping())


def test_a_custom_loaders_rows_may_differ_in_columns_and_types(conn, monkeypatch):
    monkeypatch.setattr(_sources, "_SPOOL_ROWS", 2)
    at = datetime.datetime(2024, 1, 1, tzinfo=zoneinfo.ZoneInfo("Asia/Tokyo"))
    values = [1, 2, 2.5, "x", decimal.Decimal("1.5"), [1], at, at.date(), uuid.UUID(int=1), 2**62]
    rows = [{"id": i, "v": v, f"only {i}": v} for i, v in enumerate(values)]
    TableToGraphImporter(Rows({"t": rows}), {"one_to_many_relations": {"t": []}}, conn).translate()
    stored = [dict(n) for (n,) in conn.execute("MATCH (n) RETURN n ORDER BY n.id")]
    assert stored == rows
    assert [type(row["v"]) for row in stored] == list(map(type, values))


def test_a_subclass_may_filter_the_built_in_loader(conn, harbour):
    class Shouting(PyArrowDataLoader):
        def load_data(self, collection_name, is_cross_table=False):
            for row in super().load_data(collection_name, columns=["name"]):
                yield {"name": row.pop("name").upper(), **row}

    loader = Shouting(PyArrowFileTypeEnum.Parquet, LocalFileSystemHandler(harbour))
    TableToGraphImporter(loader, {"one_to_many_relations": {"ports": []}}, conn).translate()
    names = [dict(n) for (n,) in conn.execute("MATCH (n) RETURN n")]
    assert names == [{"name": "OSLO"}, {"name": "L'ISLE"}, {"name": "TRUE"}]
