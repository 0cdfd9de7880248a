"""Nested dataclasses of flat arrays in one safetensors file. Each array is compressed, which halves it."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

T = TypeVar("T")
_STRINGS = "strings"


def save(value: object, path: Path) -> None:
    save_file(packed(value), path)


def packed(value: object, name: str = "") -> dict[str, NDArray[np.uint8]]:
    """Each array in `value`, by the path of fields that leads to it from `name`, and its type."""
    codec = pa.Codec("zstd", 15)
    return {key: np.frombuffer(codec.compress(data), np.uint8) for key, data in _flatten(value, name)}


def load(kind: type[T], path: Path) -> T:
    arrays = {}
    for key, compressed in load_file(path).items():
        name, dtype = key.split(":")
        data = pa.input_stream(pa.py_buffer(compressed), compression="zstd").read()
        arrays[name] = _split(data) if dtype == _STRINGS else np.frombuffer(data, dtype)
    value: T = _build(kind, "", arrays)
    return value


def _flatten(value: Any, name: str) -> Iterator[tuple[str, bytes]]:
    if is_dataclass(value):
        for field in fields(value):
            yield from _flatten(getattr(value, field.name), f"{name}/{field.name}")
    elif isinstance(value, pa.StringArray):  # no CoNLL-U column holds a tab
        yield f"{name}:{_STRINGS}", "".join(f"{string}\t" for string in value.to_pylist()).encode()
    else:
        yield f"{name}:{value.dtype.str}", value.tobytes()


def _split(data: bytes) -> pa.StringArray:
    """From buffers, since `pa.array` would import pandas, which takes longer than all the loading."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\t"))
    offsets = np.append(0, ends - np.arange(len(ends))).astype(np.int32)
    return pa.StringArray.from_buffers(
        len(ends), pa.py_buffer(offsets), pa.py_buffer(data.replace(b"\t", b""))
    )


def _build(kind: Any, name: str, arrays: Mapping[str, Any]) -> Any:
    if name in arrays:
        return arrays[name]
    hints = get_type_hints(kind)
    return kind(*(_build(hints[field.name], f"{name}/{field.name}", arrays) for field in fields(kind)))
