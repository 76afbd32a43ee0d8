"""Edits a saved file and mends its checksum, so that only its meaning can betray it."""

import json
from contextlib import contextmanager

import numpy as np

from bnpfast.storage.codec import Encoded, decode, encode
from bnpfast.storage.files import read_members

_NUMBERS = [0, -1, 1, 2, 0.5, 7, 1e-300, 1e300, 10**9, 10**30, np.inf, -np.inf, np.nan]
_VALUES = [*_NUMBERS, None, True, "text", [], [0], [[1, 2]], {"dict": {}}, {}]
_ARRAY_EDITS = [
    lambda array: array[:-1],
    lambda array: array[:0],
    lambda array: array[..., :-1],
    lambda array: array[None],
    lambda array: array[::-1],
    lambda array: array.flat[0],
    lambda array: array.T,
    lambda array: array * 0,
    lambda array: np.concatenate([array, array]),
    lambda array: array.astype(np.float32),
    lambda array: array.astype(np.int64),
    lambda array: array.astype(str),
    lambda array: array.astype(array.dtype.newbyteorder()),
    np.asfortranarray,
]


def _pick(options, rng):
    return options[rng.integers(len(options))]


def _edit_array(arrays, rng):
    name = _pick(sorted(arrays), rng)
    with np.errstate(all="ignore"):
        if rng.random() < 0.5:
            arrays[name] = np.asarray(_pick(_ARRAY_EDITS, rng)(arrays[name]))
            return f"{name} has type {arrays[name].dtype} and shape {arrays[name].shape}"
        place = rng.integers(arrays[name].size)
        arrays[name].flat[place] = np.float64(_pick(_NUMBERS, rng)).astype(arrays[name].dtype)
        return f"{name}.flat[{place}] is {arrays[name].flat[place]}"


def _places(node, path=""):
    """Each container in the tree, with one of its keys."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key, f"{path}.{key}"
        if isinstance(node[key], dict | list):
            yield from _places(node[key], f"{path}.{key}")


def _edit_tree(tree, rng):
    places = list(_places(tree))
    node, key, path = _pick(places, rng)
    if (chance := rng.random()) < 0.1:
        del node[key]
        return f"{path} is gone"
    other, other_key, _ = _pick(places, rng)
    options = _NUMBERS if isinstance(node[key], int | float) and chance < 0.7 else _VALUES
    text = json.dumps(other[other_key] if chance < 0.2 else _pick(options, rng))
    node[key] = json.loads(text)
    return f"{path} is {text:.60}"


def _write(path, version, encoded):
    tree, digest = encoded.tree.encode(), encoded.digest().encode()
    header = {"bnpfast_format_version": version, "bnpfast_tree": tree, "bnpfast_sha256": digest}
    with open(path, "wb") as file:
        np.savez(file, **header, **encoded.arrays)


def write_edited(source, target, rng):
    """Make one edit at random, and return it in words."""
    version, encoded = read_members(source)
    tree, arrays = json.loads(encoded.tree), dict(encoded.arrays)
    edit = _edit_array(arrays, rng) if rng.random() < 0.5 else _edit_tree(tree, rng)
    _write(target, version, Encoded(json.dumps(tree), arrays))
    return edit


@contextmanager
def rewrite(path, version=2):
    """Gives the file's document, and writes it back unchecked."""
    document = decode(read_members(path)[1])
    yield document
    _write(path, version, encode(document))
