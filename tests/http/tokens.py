"""JSON Web Tokens from PyJWT, and from bare HMAC for those that it refuses to make."""

import base64
import hmac
import time
from importlib.util import find_spec

from tools import require

SECRET = "0123456789abcdef-secret-01234567"
OTHER_SECRET = "another-secret-" + "x" * 70  # Longer than SHA-256's block, which HMAC hashes first.


def bearer(value):
    return {"Authorization": f"Bearer {value}"}


def soon():
    return int(time.time()) + 600


def token(secret=SECRET, algorithm="HS256", **claims):
    """The header for a token that is valid for ten minutes, unless `claims` say otherwise."""
    require(find_spec("jwt"), "PyJWT")
    import jwt

    return bearer(jwt.encode({"exp": soon(), **claims}, secret, algorithm))


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def signed(claims, header='{"alg":"HS256"}'):
    """The header for a token with exactly these two texts."""
    text = f"{base64url(header.encode())}.{base64url(claims.encode())}"
    return bearer(f"{text}.{base64url(hmac.digest(SECRET.encode(), text.encode(), 'sha256'))}")
