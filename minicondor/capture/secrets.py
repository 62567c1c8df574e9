"""What no capture holds: environments, and whatever would let its reader act on the pool."""

import re
from collections.abc import Iterable
from functools import lru_cache

from minicondor.classad import Ad

_SECRET = (
    r"(.*_)?env|.*environment.*|.*claimid(s|list)?|(remoteadmin)?capability|transferkey"
    r"|.*(secret|password|accesskey|sessionkey).*"
)


def without_secrets(ads: Iterable[Ad]) -> list[Ad]:
    copies = [ad.copy() for ad in ads]
    for ad in copies:
        for key in _secret_keys(tuple(ad.table)):
            del ad[key]
    return copies


@lru_cache(1024)
def _secret_keys(keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if _is_secret(key)]


@lru_cache(4096)
def _is_secret(key: str) -> bool:
    return bool(re.fullmatch(_SECRET, key))
