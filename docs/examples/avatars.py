"""A site that gives its page a token, with which the page can only have blurd make an avatar.

A visitor who adds any key to the request, such as ?format=bmp, gets 403. It needs PyJWT (Debian's
python3-jwt), and docs/recipes.md says how to run it.
"""

import os
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import jwt

AVATAR = {
    "steps": [{"op": "resize", "width": 256, "height": 256, "fit": "cover"}],
    "format": "webp",
}


def make_token(user: str) -> str:
    claims = {"sub": user, "exp": int(time.time()) + 300, "max_body": 20_000_000, "spec": AVATAR}
    return jwt.encode(claims, os.environ["BLURD_TOKEN_SECRETS"], algorithm="HS256")


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/token":
            user = "user-42"  # A real site takes this from its session, and refuses strangers.
            kind, text = "text/plain", make_token(user)
        else:
            kind, text = "text/html", Path(__file__).with_suffix(".html").read_text()
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(text.encode())


ThreadingHTTPServer(("localhost", 3000), Site).serve_forever()
