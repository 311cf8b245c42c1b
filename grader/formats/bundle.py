"""The key in a student bundle of any version, as the key that is run today."""

import msgspec

from grader.formats import bundle_1, bundle_3
from grader.model.key import AnswerKey

encode_fingerprints = bundle_3.encode_fingerprints
decode_fingerprints = bundle_3.decode_fingerprints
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
    key = bundle_3.to_key(bundle, digest)
    if version > 2 and _has_more(bundle.rubric, msgspec.to_builtins(key.rubric)):
        raise NewerBundle
    return key


def _has_more(stored: object, read: object) -> bool:
    """Whether the stored rubric sets a key that this grader does not know."""
    if isinstance(stored, dict) and isinstance(read, dict):
        for name, value in stored.items():
            if value and (name not in read or _has_more(value, read[name])):
                return True
    if isinstance(stored, list) and isinstance(read, (list, tuple)):
        return any(map(_has_more, stored, read))
    return False


def encode_key(key: AnswerKey) -> bytes:
    """A key that `handout.for_bundle` has cut down, in the newest version."""
    return msgspec.msgpack.encode(bundle_3.from_key(key))
