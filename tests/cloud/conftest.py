import os
import shutil
import ssl
import subprocess
import uuid

import pytest

from bench.cloud.proxy import Proxy
from bench.cloud.servers import Azurite, Minio, NotInstalledError
from tests.cloud.support import Bucket

KEY_OPTIONS = {
    "s3": ("S3_ACCESS_KEY_ID", "S3_SECRET_ACCESS_KEY"),
    "oss": ("OSS_ACCESS_KEY_ID", "OSS_ACCESS_KEY_SECRET"),
    "gs": ("GCS_ACCESS_KEY_ID", "GCS_SECRET_ACCESS_KEY"),
}


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        prefixes = (
            "AWS_",
            "S3_",
            "OSS_",
            "GCS_",
            "GOOGLE_",
            "AZURE_",
            "ENDPOINT_",
            "SSL_",
            "CURL_",
        )
        if name.startswith(prefixes) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))


def run(server, folder):
    try:
        with server.running(folder):
            yield server
    except NotInstalledError as error:
        pytest.skip(str(error))
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    yield from run(Minio(), tmp_path_factory.mktemp("minio"))


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    yield from run(Azurite(), tmp_path_factory.mktemp("azurite"))


def make_bucket(request, conn, scheme):
    server = request.getfixturevalue("azurite" if scheme == "az" else "minio")
    name = uuid.uuid4().hex
    with Proxy(server.port) as proxy:
        if scheme == "az":
            server.request("PUT", f"/{name}", query="restype=container")
            options = {"AZURE_STORAGE_ACCOUNT": server.account, "AZURE_STORAGE_KEY": server.key}
            options["ENDPOINT_OVERRIDE"] = f"{proxy.url}/{server.account}"
        else:
            server.request("PUT", f"/{name}")
            options = dict(zip(KEY_OPTIONS[scheme], (server.key, server.secret), strict=True))
            options["ENDPOINT_OVERRIDE"] = proxy.url
        yield Bucket(conn, server, proxy, scheme, name, options)


@pytest.fixture(params=["s3", "az"])
def bucket(request, conn):
    yield from make_bucket(request, conn, request.param)


@pytest.fixture
def s3(request, conn):
    yield from make_bucket(request, conn, "s3")


@pytest.fixture
def azure(request, conn):
    yield from make_bucket(request, conn, "az")


@pytest.fixture
def web():
    """A server that answers by its rule."""
    with Proxy() as server:
        yield server


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A file with a certificate for 127.0.0.1 and its key."""
    if not shutil.which("openssl"):
        pytest.skip("the openssl program is not installed")
    path = tmp_path_factory.mktemp("tls") / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    command += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout -"
    path.write_bytes(subprocess.run(command.split(), check=True, capture_output=True).stdout)
    return path


@pytest.fixture
def secure_web(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with Proxy(tls=context) as server:
        yield server
