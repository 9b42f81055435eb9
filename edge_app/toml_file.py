"""Reads a TOML file that a person wrote into a typed struct."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct, inspect

from edge_app.errors import SignTrackError

Loaded = TypeVar("Loaded")
MAX_BYTES = 1 << 20
_CAPITAL_BOOLEAN = re.compile(r"^([\w. \t]+=[ \t]*)(True|TRUE|False|FALSE)\b", re.MULTILINE)


def dotted_keys(node: inspect.Type, prefix: str = "") -> list[str]:
    if not isinstance(node, inspect.StructType):
        return []
    return [
        key
        for field in node.fields
        for key in (prefix + field.encode_name, *dotted_keys(field.type, f"{prefix}{field.encode_name}."))
    ]


def _tidy(value: object, node: inspect.Type, where: str, all_keys: list[str]) -> object:
    """Names the nearest key to a misspelt one, and accepts a fixed choice in any letter case."""
    for option in node.types if isinstance(node, inspect.UnionType) else (node,):
        if isinstance(option, inspect.StructType) and isinstance(value, dict):
            fields = {field.encode_name: field.type for field in option.fields}
            for key in value.keys() - fields.keys():
                elsewhere = [known for known in all_keys if known.split(".")[-1] == key]
                nearest = elsewhere or [where + name for name in difflib.get_close_matches(key.lower(), fields, 1, 0)]
                raise ValueError(f"unknown key {where + key!r}; did you mean {nearest[0]!r}?")
            return {key: _tidy(item, fields[key], f"{where}{key}.", all_keys) for key, item in value.items()}
        if isinstance(option, inspect.ListType) and isinstance(value, list):
            return [_tidy(item, option.item_type, where, all_keys) for item in value]
        if isinstance(option, inspect.LiteralType) and isinstance(value, str):
            choices = {str(choice).lower(): choice for choice in option.values}
            if value.strip().lower() not in choices:
                raise ValueError(f"{where[:-1]} is {value!r}; it must be one of {', '.join(choices)}")
            return choices[value.strip().lower()]
    return value


def load_toml(path: Path, kind: type[Loaded], label: str, defaults: Mapping[str, Struct] | None = None) -> Loaded:
    """`defaults` fill in the keys that the file leaves out of the tables of those names."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MB")
        node = inspect.type_info(kind)
        text = _CAPITAL_BOOLEAN.sub(lambda found: found[1] + found[2].lower(), content.decode("utf-8-sig"))
        table = _tidy(msgspec.toml.decode(text), node, "", dotted_keys(node))
        assert isinstance(table, dict)
        for name, section in (defaults or {}).items():
            table[name] = msgspec.to_builtins(section) | table.get(name, {})
        return msgspec.convert(table, kind, strict=False)
    except OSError as error:
        raise SignTrackError(f"{label} {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SignTrackError(f"{label} {path}: it is not UTF-8 text; save it as UTF-8") from error
    except (ValueError, msgspec.MsgspecError, RecursionError, SignTrackError) as error:
        raise SignTrackError(f"{label} {path}: {str(error).replace('`$.', '`')}") from error
