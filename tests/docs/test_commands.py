"""Runs each page's commands and compiles the snippets, against an install, two jobs at a time."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from manual import BLOCKS, PAGES, SOURCE

BUILD = Path(os.environ["MULTIGRAIN_BINARY_DIR"])
READERS = {
    "jacobi": "mg-jacobi input.toml --iterations 1",
    "pricer": "mg-pricer input.json --paths 64",
    "multisplit": "mg-multisplit input.toml",
    "study": "mg-study run input.toml --out planned --dry-run",
}
COMPILERS = {
    "cpp": "mpicxx -std=c++20 -fsyntax-only -DOMPI_SKIP_MPICXX -I{prefix}/include snippet.cpp",
    "c": "mpicc -std=c99 -c -Wall -Werror -I{prefix}/include snippet.c",
    "fortran": "mpifort -fsyntax-only -ffree-line-length-0 {prefix}/share/multigrain/fortran/* snippet.f90",
}


def shell(commands: str, folder: Path, place: str) -> str:
    # Under -e, only the last command of an && list could end the shell.
    script = commands.replace(" && ", "; ")
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=240,
        start_new_session=True,  # or ranks that wait by yielding would starve beside the other job
    )
    assert done.returncode == 0, f"{place}\n{commands}\n{done.stdout}{done.stderr}"
    return done.stdout


def acts(block) -> bool:
    runs = block.language == "sh" and not {"skip", "from"} & set(block.marks)
    return runs or bool({"file", "for", "output"} & set(block.marks))


def follow(page, folder: Path, prefix: Path) -> None:
    shutil.copytree(SOURCE / "examples", folder / "examples")
    (folder / "build").mkdir()
    (folder / "build/bin").symlink_to(BUILD / "bin")
    printed = ""
    for block in filter(acts, page.blocks):
        if "file" in block.marks:
            with (folder / block.marks["file"]).open("a") as file:
                file.write(block.text)
        elif "for" in block.marks:
            (folder / f"input.{block.language}").write_text(block.text)
            shell(READERS[block.marks["for"]], folder, block.place)
        elif "output" in block.marks:
            assert set(block.text.splitlines()) <= set(printed.splitlines()), f"{block.place}\n{printed}"
        else:
            printed = shell(block.text.replace("~/opt/multigrain", str(prefix)), folder, block.place)


def compile_snippets(language: str, folder: Path, prefix: Path) -> None:
    """All in one file, so that the headers are parsed once."""
    includes, snippets = [], []
    for block in BLOCKS:
        if block.language == language and not block.marks:
            lines = block.text.splitlines()
            includes += [line for line in lines if line.startswith("#include")]
            body = "\n".join("" if line in includes else line for line in lines)
            origin = f'#line {block.line + 1} "{block.place.split(":")[0]}"'
            snippets.append(
                f"block\n{body}\nend block" if language == "fortran" else f"{{\n{origin}\n{body}\n}}"
            )
    assert snippets
    name = COMPILERS[language].split()[-1]
    text = (SOURCE / "tests/docs/context" / f"{name}.in").read_text()
    (folder / name).write_text(
        text.replace("@includes@", "\n".join(includes)).replace("@snippets@", "\n".join(snippets))
    )
    shell(COMPILERS[language].format(prefix=prefix), folder, f"the {language} snippets")


ACTIVE = {page.name: page for page in PAGES if any(map(acts, page.blocks))}


@pytest.fixture(scope="module")
def jobs(request, tmp_path_factory):
    """The selected tests' work, by page or language."""
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True)
    names = [item.callspec.params["name"] for item in request.session.items if "jobs" in item.fixturenames]
    names.sort(key=lambda name: name != "docs/comparing/studies.md")  # the longest
    with ThreadPoolExecutor(2) as pool:
        yield {
            name: pool.submit(follow, ACTIVE[name], tmp_path_factory.mktemp("page"), prefix)
            if name in ACTIVE
            else pool.submit(compile_snippets, name, tmp_path_factory.mktemp(name), prefix)
            for name in names
        }


@pytest.mark.parametrize("name", ACTIVE)
def test_the_commands_of_a_page_work(name, jobs):
    jobs[name].result()


@pytest.mark.parametrize("name", COMPILERS)
def test_snippets_compile(name, jobs):
    jobs[name].result()


@pytest.mark.parametrize("commands", ["false\ntrue", "false && true\ntrue", "false | true"])
def test_a_failure_anywhere_in_a_block_counts(commands, tmp_path):
    with pytest.raises(AssertionError):
        shell(commands, tmp_path, "a block")
