"""A mock OpenID provider on loopback. Its sign-in page lets anyone be whoever they type."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT = "winnow"
FORM = '<form method="post"><input name="email" aria-label="E-mail"><button>Continue</button></form>'


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        url = self.server.url
        answers = {
            "/metadata": {
                "issuer": url,
                "authorization_endpoint": f"{url}/authorize",
                "token_endpoint": f"{url}/token",
                "jwks_uri": f"{url}/keys",
            },
            "/keys": {"keys": [self.server.key.as_dict(private=False)]},
        }
        if self.path in answers:
            self.answer(json.dumps(answers[self.path]))
        else:
            self.answer(FORM, "text/html")

    def do_POST(self):
        given = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/token":
            now, claims = int(time.time()), json.loads(given["code"])
            claims |= {"iss": self.server.url, "aud": CLIENT, "sub": claims["email"], "iat": now, "exp": now + 600}
            claims["email_verified"] = not claims["email"].startswith("unverified")
            token = jwt.encode({"alg": "RS256", "kid": "only"}, claims, self.server.key)
            self.answer(json.dumps({"access_token": "none", "token_type": "Bearer", "id_token": token}))
            return
        asked = dict(parse_qsl(urlsplit(self.path).query))
        back = urlencode({"state": asked["state"], "code": json.dumps(given | {"nonce": asked["nonce"]})})
        self.send_response(303)
        self.send_header("Location", f"{asked['redirect_uri']}?{back}")
        self.end_headers()

    def answer(self, text, kind="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url, server.key = f"http://127.0.0.1:{server.server_port}", RSAKey.generate_key(2048, {"kid": "only"})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.url
        server.shutdown()


def sign_in_settings(provider_url, url):
    return (
        f'[auth]\nredirect_uri = "{url}/oauth2callback"\ncookie_secret = "{"only for tests " * 3}"\n'
        f'client_id = "{CLIENT}"\nclient_secret = "none"\nserver_metadata_url = "{provider_url}/metadata"\n'
    )
