"""Runs mg-pricer on a book and returns its run record."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from runs import BIN, Record, driver, output_of

__all__ = ["BIN", "Json", "price"]
Json = dict[str, Any]


def price(programs: Path, book: Json, *flags: object) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "book.json"
        file.write_text(json.dumps(book))
        return output_of(driver("pricer", file, *flags, programs=programs), hushed=True)
