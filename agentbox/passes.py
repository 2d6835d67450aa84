"""Lets commands on this machine use the API with no stored token. Who can read the home's key is its owner anyway."""

from django.core import signing

# Whoever else listens at a stale address learns nothing that lasts.
LIFETIME_S = 60


def _signer(key: str) -> signing.TimestampSigner:
    return signing.TimestampSigner(key=key, salt="agentbox.pass", fallback_keys=[])


def issue(key: str, name: str) -> str:
    return _signer(key).sign(name)


def holder_of(key: str, text: str) -> str | None:
    try:
        return _signer(key).unsign(text, max_age=LIFETIME_S)
    except signing.BadSignature:
        return None
