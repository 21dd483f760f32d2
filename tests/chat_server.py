"""A stand-in for an OpenAI-compatible server, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def completion(text, ending="stop"):
    return 200, json.dumps({"choices": [{"message": {"content": text}, "finish_reason": ending}]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        self.server.headers.update(self.headers)
        status, content = self.server.reply(body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", "/elsewhere")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(reply):
    """``reply`` gives the status and content for a request's body."""
    # HTTPServer looks up the machine's name, which can take half a minute on macOS.
    with TCPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.headers, server.reply = [], {}, reply
        server.url = f"http://127.0.0.1:{server.server_address[1]}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
