"""Reading text as people save it, and writing so that a failure destroys nothing."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from . import InputError, NewerFormat

Json = dict[str, Any]
FORMAT = 1  # of the JSON files that mg-study writes, and the newest that it reads


def decoded(raw: bytes) -> str:
    with contextlib.suppress(UnicodeDecodeError):
        return raw.decode("utf-8-sig")
    from bs4 import UnicodeDammit  # loading it takes as long as all the rest of a start

    # A byte-order mark comes first, and then these in turn.
    return UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_text(path: Path) -> str:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return decoded(raw).replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path) -> Json:
    try:
        value = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON: {error}") from None
    if not isinstance(value, dict) or not isinstance(value.get("format"), int):
        raise InputError(f"{path}: expected an object with the key 'format'")
    if value["format"] > FORMAT:
        raise NewerFormat(f"{path}: format {value['format']} needs a newer mg-study")
    return value


def make_folder(folder: Path) -> None:
    """For a command's pages."""
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{folder}: cannot write there; name another folder with --out")


def write_text(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def finite(value: Any) -> Any:
    """With null for NaN and infinity, which JSON lacks."""
    return json.loads(json.dumps(value), parse_constant=lambda _: None)


def write_json(path: Path, value: Json) -> None:
    write_text(path, json.dumps({"format": FORMAT} | value, indent=1, allow_nan=False) + "\n")
