"""MinIO and Azurite on loopback, from where `make servers` installs them."""

import base64
import contextlib
import hashlib
import hmac
import http.client
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, urlencode

SERVERS = Path(__file__).resolve().parents[2] / "build" / "servers"
_START_SECONDS = 120


class NotInstalledError(Exception):
    pass


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Server:
    def __init__(self) -> None:
        self.port = _free_port()
        self.host = f"127.0.0.1:{self.port}"

    def _exchange(
        self, method: str, target: str, body: bytes = b"", headers: dict[str, str] | None = None
    ) -> bytes:
        with contextlib.closing(http.client.HTTPConnection(self.host)) as connection:
            connection.request(method, target, body, headers or {})
            answer = connection.getresponse()
            content = answer.read()
        if answer.status >= 300:
            failure = FileNotFoundError if answer.status == 404 else OSError
            raise failure(f"{method} {target}: {answer.status} {content!r}")
        return content

    def _probe(self) -> None:
        socket.create_connection(("127.0.0.1", self.port)).close()

    @contextlib.contextmanager
    def _run(self, command: list[str], settings: dict[str, str], folder: Path) -> Iterator[None]:
        program = SERVERS / command[0]
        if not program.exists():
            raise NotInstalledError(f"{program} is not installed; run `make servers`")
        process = subprocess.Popen(
            [program, *command[1:]],
            cwd=folder,
            env={"PATH": os.environ["PATH"], "HOME": str(folder), **settings},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            deadline = time.monotonic() + _START_SECONDS
            while True:
                with contextlib.suppress(OSError):
                    self._probe()
                    break
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{program} did not start")
                time.sleep(0.05)
            yield
        finally:
            process.kill()
            process.wait()


class Minio(Server):
    key = "test-key"
    secret = "test/secret+0123"
    region = "us-east-1"

    def running(self, folder: Path) -> contextlib.AbstractContextManager[None]:
        settings = {
            "MINIO_ROOT_USER": self.key,
            "MINIO_ROOT_PASSWORD": self.secret,
            "MINIO_SITE_REGION": self.region,
            "MINIO_DOMAIN": "localhost",
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_API_REQUESTS_MAX": "1000",
        }
        command = ["minio/bin/minio", "server", "--address", self.host, "data"]
        return self._run(command, settings, folder)

    def _probe(self) -> None:
        self.request("GET", "/")

    @classmethod
    def options(cls, endpoint: str) -> str:
        """Those with which a statement reaches it."""
        return (
            f"S3_ACCESS_KEY_ID='{cls.key}', S3_SECRET_ACCESS_KEY='{cls.secret}', "
            f"S3_REGION='{cls.region}', ENDPOINT_OVERRIDE='{endpoint}'"
        )

    def request(
        self, method: str, path: str, body: bytes = b"", query: str = "", service: str = "s3"
    ) -> bytes:
        """Signs as the root user. `query` is in canonical form."""
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        payload = hashlib.sha256(body).hexdigest()
        headers = {"host": self.host, "x-amz-content-sha256": payload, "x-amz-date": now}
        names = ";".join(headers)
        lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
        canonical = "\n".join([method, quote(path), query, lines, names, payload])
        scope = f"{now[:8]}/{self.region}/{service}/aws4_request"
        digest = hashlib.sha256(canonical.encode()).hexdigest()
        signature = f"AWS4{self.secret}".encode()
        for step in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{digest}"]:
            signature = hmac.digest(signature, step.encode(), "sha256")
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={self.key}/{scope}, "
            f"SignedHeaders={names}, Signature={signature.hex()}"
        )
        if service == "sts":
            headers["content-type"] = "application/x-www-form-urlencoded"
        return self._exchange(method, f"{quote(path)}?{query}", body, headers)


class Azurite(Server):
    account = "test"
    key = base64.b64encode(b"a key for the tests of Azure").decode()

    def running(self, folder: Path) -> contextlib.AbstractContextManager[None]:
        command = ["azurite/node_modules/.bin/azurite-blob", "--blobHost", "127.0.0.1"]
        command += ["--blobPort", str(self.port), "--inMemoryPersistence", "--silent"]
        command += ["--disableTelemetry", "--skipApiVersionCheck"]
        return self._run(command, {"AZURITE_ACCOUNTS": f"{self.account}:{self.key}"}, folder)

    def shared_access(self, permissions: str = "rwdlac") -> str:
        """An account's shared access signature."""
        fields = {"sp": permissions, "ss": "b", "srt": "sco", "se": "2099-01-01T00:00:00Z"}
        version = "2019-12-12"
        signed = [self.account, permissions, "b", "sco", "", fields["se"], "", "", version, ""]
        digest = hmac.digest(base64.b64decode(self.key), "\n".join(signed).encode(), "sha256")
        return urlencode({**fields, "sv": version, "sig": base64.b64encode(digest)})

    def request(self, method: str, path: str, body: bytes = b"", query: str = "") -> bytes:
        target = f"/{self.account}{quote(path)}?{query}&{self.shared_access()}"
        return self._exchange(method, target, body, {"x-ms-blob-type": "BlockBlob"})
