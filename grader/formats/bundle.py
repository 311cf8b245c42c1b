"""The key in a student bundle of any version, as the key that is run today."""

import msgspec

from grader.formats import bundle_1, bundle_3
from grader.model.key import AnswerKey

UNREADABLE = (msgspec.DecodeError, KeyError, TypeError, ValueError)


class NewerBundle(Exception):
    """The bundle is in a version that came after this grader."""


class _Versioned(msgspec.Struct):
    format: int


def decode_key(content: bytes, digest: str) -> AnswerKey:
    """Raises NewerBundle, or one of UNREADABLE if the content is no bundle's key."""
    version = msgspec.msgpack.decode(content, type=_Versioned).format
    if version > bundle_3.VERSION:
        raise NewerBundle
    if version == 1:
        bundle = bundle_1.upgrade(msgspec.msgpack.decode(content))
    else:
        bundle = msgspec.msgpack.decode(content, type=bundle_3.Bundle)
    return bundle_3.to_key(bundle, digest)


def encode_key(key: AnswerKey) -> bytes:
    """A key that `handout.for_bundle` has cut down, in the newest version."""
    return msgspec.msgpack.encode(bundle_3.from_key(key))
