"""The C++ sources under lib/ and apps/, and which includes which. Paths count from the repository's root."""

import functools
import os
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUFFIXES = ".cpp", ".hpp", ".cu", ".cuh", ".h", ".hpp.in", ".inc"
INCLUDE_FOLDERS = sorted(ROOT.glob("lib/*/include"))
PRODUCTS = "apps/pricer/products/*.hpp"


def matching(pattern: str) -> list[Path]:
    return sorted(path.relative_to(ROOT) for path in ROOT.glob(pattern) if path.name.endswith(SUFFIXES))


@functools.cache
def sources() -> list[Path]:
    return matching("lib/**/*") + matching("apps/**/*")


def installed_headers() -> list[Path]:
    return matching("lib/*/include/**/*")


@functools.cache
def code_of(path: Path) -> str:
    """Without comments."""
    token = r'("(?:\\.|[^"\\\n])*")|//.*|/\*[\s\S]*?\*/'
    return re.sub(token, lambda match: match[1] or "", (ROOT / path).read_text(encoding="utf-8"))


def find(name: str, includer: Path) -> Path | None:
    """Nothing for another project's header. A header that CMake writes stands for its template."""
    private = Path(*includer.parts[:2], "src")
    for folder in (includer.parent, private, Path("apps"), *INCLUDE_FOLDERS):
        for candidate in (ROOT / folder / name, ROOT / folder / f"{name}.in"):
            if candidate.is_file():
                return Path(os.path.relpath(candidate, ROOT))
    return None


@functools.cache
def included_by(path: Path) -> list[Path]:
    names = re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', code_of(path), re.MULTILINE)
    found = [header for name in names if (header := find(name, path))]
    return found + (matching(PRODUCTS) if "@product_includes@" in code_of(path) else [])
