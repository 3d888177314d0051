"""An HTTP server on loopback that passes requests on, or delays, answers or cuts them."""

import contextlib
import fcntl
import os
import socket
import socketserver
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BufferedReader

_PIPE_BYTES = 1 << 20


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]  # With names in lower case.
    body: bytes


@dataclass
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


class Cut:
    """Passes the request on, and closes the connection halfway through the answer."""


Rule = Callable[[Request], Answer | Cut | None]


def _read_head(stream: BufferedReader) -> tuple[bytes, dict[str, str]]:
    lines = [stream.readline()]
    while lines[-1].strip():
        lines.append(stream.readline())
    fields = (line.decode("latin-1").partition(":") for line in lines[1:-1])
    return b"".join(lines), {name.lower(): value.strip() for name, _, value in fields}


class _Connection(socketserver.BaseRequestHandler):
    server: "Proxy"

    def handle(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError), contextlib.ExitStack() as self._held:
            self._client: socket.socket = self.request
            self._upstream: socket.socket | None = None
            if self.server.tls:
                self._client = self.server.tls.wrap_socket(self.request, server_side=True)
                self._held.enter_context(self._client)
            stream = self._held.enter_context(self._client.makefile("rb"))
            while self._serve(stream):
                pass

    def _serve(self, stream: BufferedReader) -> bool:
        head, headers = _read_head(stream)
        if not headers:
            return False
        method, target, _ = head.decode("latin-1").split(" ", 2)
        length = int(headers.get("content-length", 0))
        request = Request(method, target, headers, stream.read(length))
        self.server.requests.append(request)
        time.sleep(self.server.delay)
        action = self.server.rule(request)
        if isinstance(action, Answer):
            fields = {"Content-Length": str(len(action.body)), **action.headers}
            lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
            self._send(f"HTTP/1.1 {action.status} -\r\n{lines}\r\n".encode() + action.body)
            return True
        self._pass_on(head + request.body, has_body=method != "HEAD", cuts=action is not None)
        return action is None

    def _send(self, data: bytes) -> None:
        self._client.sendall(data)
        self.server.count(len(data))

    def _connect(self) -> socket.socket:
        upstream = socket.create_connection(("127.0.0.1", self.server.upstream_port))
        self._held.enter_context(upstream)
        upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._answers = self._held.enter_context(upstream.makefile("rb"))
        return upstream

    def _pass_on(self, request: bytes, has_body: bool, cuts: bool) -> None:
        self._upstream = self._upstream or self._connect()
        self._upstream.sendall(request)
        head, headers = _read_head(self._answers)
        if not head:
            raise ConnectionResetError
        length = int(headers.get("content-length", 0)) if has_body else 0
        if cuts:
            self._send(head + self._answers.read(length // 2) if length else b"")
        elif has_body and headers.get("transfer-encoding") == "chunked":
            self._send(head)
            while size := int(line := self._answers.readline(), 16):
                self._send(line + self._answers.read(size + 2))
            self._send(line + self._answers.readline())
        elif length < _PIPE_BYTES // 4 or self.server.tls:
            self._send(head + self._answers.read(length))
        else:
            buffered = self._answers.read1(length)
            self._send(head + buffered)
            self._splice(self._upstream, length - len(buffered))

    def _splice(self, upstream: socket.socket, left: int) -> None:
        """Moves a body inside the kernel, so that the proxy is not what gets measured."""
        outlet, inlet = os.pipe()
        try:
            with contextlib.suppress(PermissionError):
                fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            while left:
                held = os.splice(upstream.fileno(), inlet, min(left, _PIPE_BYTES))
                if not held:
                    raise ConnectionResetError
                left -= held
                self.server.count(held)
                while held:
                    held -= os.splice(outlet, self._client.fileno(), held)
        finally:
            os.close(outlet)
            os.close(inlet)


class Proxy(socketserver.ThreadingTCPServer):
    """`rule` sees each request, and returns None to pass it on."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, upstream_port: int = 0, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.upstream_port = upstream_port
        self.tls = tls
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.delay = 0.0
        self.rule: Rule = lambda request: None
        self.requests: list[Request] = []
        self.bytes_sent = 0
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def count(self, size: int) -> None:
        with self._lock:
            self.bytes_sent += size

    def reset(self) -> None:
        self.requests = []
        self.bytes_sent = 0

    def __exit__(self, *details: object) -> None:
        self.shutdown()
        self.server_close()
