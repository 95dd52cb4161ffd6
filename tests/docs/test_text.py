"""What can be checked without running a page's commands."""

import ast
import functools
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from manual import BLOCKS, CHANGELOG, PAGES, SOURCE, flags_in

try:
    import tomllib
except ImportError:
    import tomli as tomllib

PROGRAMS = ["mg-jacobi", "mg-pricer", "mg-multisplit", "mg-linpack", "mg-monitor", "mg-simulate", "mg-study"]
PROGRAMS += ["mg-gpu-server", "mg-remote"]
REASONS = {"build", "root", "download", "cluster", "gpu", "benchmark", "own"}
SOURCE_PATH = r"(?<![\w/.~-])(?:apps|bench|cmake|docs|examples|lib|python|scripts|tests|\.ci)/[\w./*-]*"
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@functools.cache
def flags_of(program: str) -> set[str]:
    """A program's flags are those of its --help. A script is not run: its flags are those in its text."""
    if not program.startswith("mg-"):
        text = (SOURCE / program).read_text()
        passed_on = map(flags_of, PROGRAMS) if "parse_known_args" in text else []
        return {"--help", *flags_in(text)}.union(*passed_on)
    commands = (
        [[], ["run"], ["resume"], ["report"], ["predict"], ["advise"]] if program == "mg-study" else [[]]
    )
    text = "".join(subprocess.check_output([program, *command, "--help"], text=True) for command in commands)
    return set(re.findall(r"^(?: {2,4}(?:-h, )?|mg-study )(--[a-z][a-z0-9-]*)", text, re.MULTILINE))


@functools.cache
def source_text() -> str:
    folders = "apps", "cmake", "examples", "lib", "python", "scripts", "tests", "bench"
    files = [SOURCE / "CMakeLists.txt", *(path for name in folders for path in (SOURCE / name).rglob("*"))]
    return "".join(path.read_text(errors="replace") for path in files if path.is_file())


def code_of(page) -> list[str]:
    shell = "".join(block.text for block in page.blocks if block.language == "sh")
    return shell.replace("\\\n", " ").splitlines() + page.spans


def unknown_flags(line: str) -> list[str]:
    """A flag belongs to the last of the project's programs or scripts before it in its command."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:  # code within a sentence need not be shell
        words = line.split()
    program, unknown = None, []
    for word in words:
        if word in ("--", "|", "||", "&&", ";", ")"):
            program = None
        elif Path(word).name in PROGRAMS or Path(word).name.startswith("mg-example-"):
            program = Path(word).name
        elif word.startswith(("bench/", "scripts/")) and (SOURCE / word).is_file():
            program = None if word == "scripts/virtual-cluster" else word
        elif program and word.startswith("--") and word.split("=")[0] not in flags_of(program):
            unknown.append(f"{program} {word}")
    return unknown


def test_a_flag_is_held_against_its_own_program():
    line = "mpirun --bind-to none build/bin/mg-jacobi --size 9x9 --greeks && ctest --verbose  # --note"
    assert unknown_flags(line) == ["mg-jacobi --greeks"]


@every_page
def test_commands_use_flags_that_exist(page):
    assert [flag for line in code_of(page) for flag in unknown_flags(line)] == []


@every_page
def test_tables_list_flags_that_exist(page):
    own = [program for program in PROGRAMS if program == f"mg-{page.path.stem}"]
    own += ["mg-gpu-server"] if "mg-remote" in own else []
    assert set(page.tabled_flags) - set().union(*map(flags_of, own or PROGRAMS)) == set()


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_flag_is_in_the_manual(program):
    named = {flag for page in PAGES for line in code_of(page) for flag in flags_in(line)}
    assert flags_of(program) - named == set()


@every_page
def test_paths_and_names_exist_in_the_source(page):
    code = "\n".join(code_of(page))
    paths = [re.sub(r"/[A-Z]{3,}\b.*|/my_.*|[./]+$", "", path) for path in re.findall(SOURCE_PATH, code)]
    assert [path for path in paths if not any(SOURCE.glob(path))] == []
    names = set(re.findall(r"MULTIGRAIN_[A-Z_]+", code))
    assert names - set(re.findall(r"MULTIGRAIN_[A-Z_]+", source_text())) == set()


@pytest.mark.parametrize("page", [*PAGES, CHANGELOG], ids=lambda page: page.name)
def test_links_reach_their_file_and_heading(page):
    anchors = {other.path: other.anchors for other in [*PAGES, page]}
    broken = []
    for link in page.links:
        file, _, anchor = link.partition("#")
        target = (page.path.parent / file).resolve() if file else page.path
        if "://" not in link and not (target.exists() and anchor in {"", *anchors.get(target, ())}):
            broken.append(link)
    assert broken == []


def test_every_page_can_be_reached_from_the_readme():
    by_path = {page.path: page for page in PAGES}
    reached = [PAGES[0]]
    for page in reached:
        for link in page.links:
            target = (page.path.parent / link.partition("#")[0]).resolve()
            other = by_path.get(target) or by_path.get(target / "README.md")
            if other and other not in reached:
                reached.append(other)
    assert [page.name for page in PAGES if page not in reached] == []


@functools.cache
def benchmarks() -> list[str]:
    listed = subprocess.check_output([sys.executable, "-B", SOURCE / "bench/all", "--list"], text=True)
    return re.findall(r"^## (.*)", listed, re.MULTILINE)


def benchmark_patterns(page) -> list[str]:
    commands = [shlex.split(line, comments=True) for line in code_of(page) if line.startswith("bench/all ")]
    return [words[1] for words in commands if len(words) > 1 and not words[1].startswith(("-", "["))]


@every_page
def test_a_named_benchmark_exists(page):
    patterns = benchmark_patterns(page)
    assert [p for p in patterns if not any(re.search(p, name) for name in benchmarks())] == []


def test_every_benchmark_is_named_by_its_page():
    by_name = {page.name: page for page in PAGES}

    def is_named(name: str) -> bool:
        page = by_name[f"docs/performance/{name.split()[0]}.md"]
        return any(re.search(pattern, name) for pattern in benchmark_patterns(page))

    assert [name for name in benchmarks() if not is_named(name)] == []


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.place)
def test_block_is_well_formed(block):
    assert set(block.marks) <= {"skip", "output", "for", "file", "from", "ranks"}
    assert "skip" not in block.marks or (
        block.language in ("sh", "python") and block.marks["skip"] in REASONS
    )
    if "from" in block.marks:
        lines = map(str.strip, (SOURCE / block.marks["from"]).read_text().splitlines())
        assert [line for line in block.text.splitlines() if line.strip() not in lines] == []
    elif block.language == "sh":
        subprocess.run(["bash", "-n"], input=block.text, text=True, check=True)
    elif block.language == "python":
        ast.parse(block.text)
    elif block.language == "toml":
        tomllib.loads(block.text)
    elif block.language == "json":
        json.loads(block.text)
    else:
        assert "file" in block.marks or block.language in ("cpp", "c", "fortran", "text", "csv")
