"""A stream's address, and how the secrets in it are kept out of every message."""

import hashlib
import os
import re
from pathlib import Path

_SCHEME = r"[a-zA-Z][a-zA-Z0-9+]+"
_BARE_SECRETS = re.compile(r"\?.*=.*|^(?!openni:)[^/\\:]+:[^/\\].*@")  # of an address that lacks its rtsp://
_secrets: dict[str, re.Pattern[str]] = {}


def is_url(text: str) -> bool:
    return re.match(f"{_SCHEME}://", text) is not None


def is_url_as_path(path: Path) -> bool:
    """Whether this was a URL before `Path` merged its slashes."""
    return re.match(rf"{_SCHEME}:[/\\]", str(path)) is not None


def public_url(url: str) -> str:
    """The URL without the user, password and query, any of which may be secret."""
    scheme, _, rest = url.partition("://")
    # Some cameras take `user=…&password=…` as their path or their query, where an @ ends no login.
    if settings := re.match(r"((?:[^/]*@)?[\w.\-\[\]]+(?::\d+)?/(?:[^?=@]*(?=\?))?)[^@]*=", rest):
        rest = settings[1]
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"


def url_key(url: str) -> str:
    """What tells this stream from others. A recorder's cameras may differ only in `?channel=2`."""
    without_login = re.sub(r"://[^/]*@", "://", url, count=1)
    return hashlib.sha256(os.fsencode(without_login)).hexdigest()


def note_secrets(typed: str) -> None:
    """Has `without_secrets` drop the login and query of any address in something that the user typed."""
    typed = re.sub(r"^--[\w-]+=", "", typed)
    if found := re.search(f"{_SCHEME}://(.*)", typed):
        public = public_url(found[0]).partition("://")[2]
        login, _, query = f"@{found[1]}".partition(f"@{public}")
        secrets = [login and f"{login[1:]}@", query]
    else:
        secrets = [] if os.path.lexists(typed) else _BARE_SECRETS.findall(typed)
    for secret in filter(None, secrets):
        # Taken for a path or a list, an address is quoted with other slashes, in lower case, or in parts.
        parts = [
            part
            for part in re.split(r"[/\\,\s]", secret)
            if re.search(r"\w", part) and set(part) & set(":=@")
        ]
        for text in (secret, *parts):
            pattern = "".join(r"[/\\]*" if c in "/\\" else rf"\\?{re.escape(c)}" for c in text)
            _secrets[text] = re.compile(pattern.removeprefix(r"\\?"), re.IGNORECASE)


def without_secrets(message: str) -> str:
    for text in sorted(_secrets, key=len, reverse=True):
        message = _secrets[text].sub("", message)
    return message
