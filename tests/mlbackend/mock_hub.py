"""A model hub on loopback that serves one folder, as badly as a test asks."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WEIGHTS = "model.safetensors"
_DEADLINE_SECONDS = 60


class MockHub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = {path.name: path.read_bytes() for path in folder.iterdir()}
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}", []
        # "silent" answers nothing. Halfway through the weights "stall" waits for `go_on`, and "cut" hangs up for good.
        self.manner, self.go_on = "", threading.Event()


@contextmanager
def serving(folder):
    with MockHub(folder) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield hub
        finally:
            hub.go_on.set()
            hub.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self._answer()

    def do_GET(self):
        with suppress(ConnectionError):
            self._answer()

    def _answer(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.requests.append((self.command, self.path))
        if hub.manner == "silent":
            hub.go_on.wait(_DEADLINE_SECONDS)
        elif hub.manner == "cut" and "Range" in self.headers:
            self._head(410, {"Content-Length": 0})
        elif name not in hub.files:
            self._head(404, {"Content-Length": 0})
        else:
            content = hub.files[name]
            self._head(200, {"ETag": f'"{hashlib.sha256(content).hexdigest()}"', "Content-Length": len(content)})
            if self.command == "GET":
                self._send(content, hub.manner if name == WEIGHTS else "")

    def _head(self, status, headers):
        self.send_response(status)
        for header, value in (headers | {"X-Repo-Commit": "a" * 40}).items():
            self.send_header(header, str(value))
        self.end_headers()

    def _send(self, content, manner):
        half = len(content) // 2
        self.wfile.write(content[:half])
        if manner == "stall":
            self.server.go_on.wait(_DEADLINE_SECONDS)
        if manner != "cut":
            self.wfile.write(content[half:])
