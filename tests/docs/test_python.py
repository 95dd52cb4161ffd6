"""Runs each page's Python blocks as one script, with the package's interpreter."""

import os
import shutil
import subprocess
import sys

import pytest
from manual import PAGES, SOURCE


def runs(block) -> bool:
    return block.language == "python" and not {"skip", "file", "from"} & set(block.marks)


def script_of(page) -> str:
    """Each line keeps its number in the page."""
    script = ""
    for block in filter(runs, page.blocks):
        script += "\n" * (block.line - script.count("\n")) + block.text
    return script


def rank_counts(page) -> list[int]:
    return sorted({1, *(int(block.marks.get("ranks", 1)) for block in page.blocks)})


@pytest.mark.parametrize(
    ("page", "ranks"),
    [(page, ranks) for page in PAGES if script_of(page) for ranks in rank_counts(page)],
    ids=lambda value: getattr(value, "name", value),
)
def test_the_python_of_a_page_works(page, ranks, tmp_path):
    shutil.copytree(SOURCE / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text(script_of(page))
    launcher = [os.environ["MULTIGRAIN_MPIEXEC"], "-n", str(ranks)] if ranks > 1 else []
    subprocess.run([*launcher, sys.executable, "-B", "page.py"], cwd=tmp_path, check=True, timeout=120)
