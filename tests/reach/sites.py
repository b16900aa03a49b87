"""A web site on loopback, whose pages a test sets: `site.pages["/path"] = page(...)`, or a function of the request."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


def page(body="", type="text/html; charset=utf-8", status=200, **headers):
    if not isinstance(body, str | bytes):
        body, type = json.dumps(body), "application/json"
    headers = {name.replace("_", "-"): value for name, value in headers.items()} | (
        {"Content-Type": type} if type else {}
    )
    return status, headers, body.encode() if isinstance(body, str) else body


def moved(to):
    return page(status=302, Location=to)


def article(*sentences, title="Tides"):
    filler = "Pilots wait for the flood before they bring deep ships over the bar, and leave before the ebb has run."
    body = "".join(f"<p>{sentence}</p>" for sentence in (*sentences, filler, f"It was always so. {filler}"))
    return f"<html><head><title>{title}</title></head><body><article><h1>{title}</h1>{body}</article></body></html>"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.route, self.query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
        self.body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.requests.append(self)
        found = self.server.pages.get(self.route, page("No such page.", status=404))
        if answer := found(self) if callable(found) else found:
            status, headers, body = answer
            with suppress(ConnectionError):
                self.send_response(status)
                for header in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

    do_POST = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.pages, self.requests, self.dialled = {}, [], 0
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def verify_request(self, *arguments):
        self.dialled += 1
        return True

    def hang(self, request):
        self.closing.wait()

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        super().__exit__(*exception)
