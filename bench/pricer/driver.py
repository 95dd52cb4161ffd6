"""Runs mg-pricer on a book and returns its run record."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def price(programs: Path, book: Json, *flags: object) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "book.json"
        file.write_text(json.dumps(book))
        command = [programs / "mg-pricer", file, "--quiet", "--json", "-", *flags]
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    record: Json = json.loads(done.stdout)
    return record
