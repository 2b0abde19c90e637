"""A stream's address, without the secrets that it may hold."""

import hashlib
import os
import re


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
