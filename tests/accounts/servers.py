"""Small loopback servers: any JSON site, an OpenID Connect provider, and an Ollama that only lists."""

import base64
import hashlib
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa


@contextmanager
def site(answer):
    """`answer(request)` gives a JSON value, a status, a tuple of both, or an address to redirect to."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.route, self.query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            server.visits.append(self)
            given = answer(self)
            given = (given, {"error": {"message": "No."}}) if isinstance(given, int) else given
            status, body = given if isinstance(given, tuple) else (200, given)
            self.send_response(302 if isinstance(given, str) else status)
            self.send_header(*(("Location", given) if isinstance(given, str) else ("Content-Type", "application/json")))
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.visits, server.address = [], f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.address}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def ollama(models):
    """`models` maps each name to its capabilities. One whose name ends in :1b is that small."""

    def answer(request):
        if request.route == "/api/tags":
            return {"models": [{"name": name, "model": name} for name in models]}
        name = json.loads(request.body)["model"]
        size = 1_235_814_432 if name.endswith(":1b") else 8_030_261_312
        facts = {"general.architecture": "x", "x.context_length": 131072, "general.parameter_count": size}
        return {"capabilities": models[name], "model_info": facts}

    return site(answer)


@contextmanager
def identity_provider(client_id, secret):
    """Vouches for whoever is in its `person`, and insists on the client's secret and on PKCE."""
    key, asked = jwt.Key.load(rsa.generate_private_key(65537, 2048), "RS256"), {}

    def answer(request):
        match request.route:
            case "/.well-known/openid-configuration":
                ends = {f"{name}_endpoint": f"{server.url}/{name}" for name in ("authorization", "token", "userinfo")}
                return ends | {"issuer": server.issuer, "jwks_uri": f"{server.url}/keys"}
            case "/authorization":
                asked.update(request.query)
                return f"{asked['redirect_uri']}?{urlencode({'code': 'the-code', 'state': asked['state']})}"
            case "/token":
                form = dict(parse_qsl(request.body))
                proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
                if (form["code"], form["client_secret"], proof.decode()) != (
                    "the-code",
                    secret,
                    asked["code_challenge"],
                ):
                    return 400
                claims = {"iss": server.issuer, "aud": client_id, "exp": time.time() + 60, **server.person}
                return {"access_token": "pass", "token_type": "Bearer", "id_token": jwt.encode(claims, key, "RS256")}
            case "/userinfo":
                return server.person
        return 404

    with site(answer) as server:
        server.issuer = server.url
        yield server
