"""A stand-in for the Hugging Face hub, on loopback. It serves each folder as ``lab/NAME``."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

COMMIT = "c" * 40


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, content = self.server.fault(self.path) or self._answer()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def _answer(self):
        path = self.path.partition("?")[0].removeprefix("/api/models")
        _, owner, name, action, revision, *inside = path.split("/")
        folder = self.server.root / name
        if owner != "lab" or not folder.is_dir():
            return refusal(401, "RepoNotFound")
        if revision not in ("main", COMMIT):
            return refusal(404, "RevisionNotFound")
        if action == "tree":
            names = [f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file()]
            listed = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in names]
            return 200, {}, json.dumps(listed).encode()
        commit, file = {"X-Repo-Commit": COMMIT}, folder.joinpath(*inside)
        if not file.is_file():
            return (
                404,
                {"X-Error-Code": "EntryNotFound"} | ({} if self.server.mirror else commit),
                b"",
            )
        content = file.read_bytes()
        return 200, commit | {"ETag": hashlib.sha256(content).hexdigest()[:40]}, content

    def log_message(self, *_):
        pass


def refusal(status, code=""):
    return status, {"X-Error-Code": code}, b""


@contextmanager
def serving(root):
    """Set ``fault`` to a function from a path to a ``refusal``, or to None for the true answer."""
    with TCPServer(("127.0.0.1", 0), Handler) as server:
        server.root, server.mirror, server.fault = root, False, lambda _: None
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
