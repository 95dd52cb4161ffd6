"""What the manual of 0.1.0 shows still works with today's install. The copies in release/ never change."""

import json
import math
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from manual import Page
from test_commands import BUILD, follow, shell
from test_text import code_of, unknown_flags

RELEASE = Path(__file__).resolve().parent / "release"
LIBRARIES = "$(pkg-config --cflags --libs multigrain)"
# As the page on installing gives them.
COMPILERS = {
    ".cpp": "mpicxx -std=c++20 {} " + LIBRARIES,
    ".c": "mpicc {} " + LIBRARIES,
    ".f90": "mpifort $(pkg-config --variable=fortran_module multigrain) {} $(pkg-config --libs multigrain)",
}
FLAGS = dict(line.split(": ") for line in (RELEASE / "flags.txt").read_text().splitlines()[1:])


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True, capture_output=True)
    return folder


class Workspace:
    """A user's folder, with the released examples and fragments in it."""

    def __init__(self, folder: Path, prefix: Path) -> None:
        self.folder = folder
        follow(Page(RELEASE / "fragments.md"), folder, prefix)
        shutil.rmtree(folder / "examples")
        shutil.copytree(RELEASE / "examples", folder / "examples")
        shutil.copytree(RELEASE / "hosts", folder, dirs_exist_ok=True)
        # Some MPIs' wrappers set no run path.
        self.environment = f"""export PKG_CONFIG_PATH={next(prefix.rglob("multigrain.pc")).parent}
            export LD_LIBRARY_PATH=$(dirname "$(command -v mpicxx)")/../lib:${{LD_LIBRARY_PATH:-/usr/lib}}
        """
        self.do(f"GIT_CEILING_DIRECTORIES={folder.parent} git apply {RELEASE / 'upgrade.patch'}")

    def do(self, command: str) -> str:
        return shell(self.environment + command, self.folder, "the release's programs")

    def run(self, source: str, arguments: str = "", options: str = "") -> str:
        """Builds a program, and gives what it prints on 3 ranks."""
        self.do(COMPILERS[Path(source).suffix].format(f"{source} {options}"))
        return self.do(f"mpirun -np 3 ./a.out {arguments}")

    def results_of(self, example: str, arguments: str) -> dict[str, float]:
        if not (self.folder / "program.o").exists():
            self.do("mpicxx -std=c++20 -c examples/common/*.cpp $(pkg-config --cflags multigrain)")
        arguments += " --device cpu --json -"
        record = self.run(f"examples/{example}/{example}.cpp", arguments, "-O1 -Iexamples arrays.o program.o")
        return json.loads(record)["results"]


@pytest.fixture(scope="module")
def workspace(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Workspace:
    return Workspace(tmp_path_factory.mktemp("programs"), prefix)


@pytest.fixture(scope="module")
def tutorial(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The folder in which the page was followed."""
    folder = tmp_path_factory.mktemp("tutorial")
    follow(Page(RELEASE / "tutorial.md"), folder, prefix)
    return folder


def test_the_tutorial_prints_what_it_says(tutorial: Path) -> None:
    assert json.loads((tutorial / "heat.json").read_text())["work"]["amount"] == 100 * 512 * 512


def libraries_in(link_line: str) -> set[str]:
    return set(re.findall(r"(?:\s-l|/lib)([\w+]+)(?=\.so|\.a|\s)", f" {link_line} "))


def test_the_tutorial_links_nothing_for_files_or_opencl(tutorial: Path, workspace: Workspace) -> None:
    system = {"hwloc", "gomp", "omp", "pthread", "cudart_static", "dl", "rt", "m", "stdc++"}
    system |= libraries_in(shell("mpicxx -show", tutorial, "MPI's libraries"))
    own = {f"multigrain_{name}" for name in ("balance", "core", "halo", "meter", "portable", "rng")}
    by_cmake = shell("rm out/heat; cmake --build out --verbose | grep -e '-o heat '", tutorial, "linking")
    assert libraries_in(by_cmake) - system == own
    by_pkg_config = libraries_in(workspace.do("pkg-config --libs multigrain")) - system
    assert own <= by_pkg_config <= own | {"multigrain_multigrid"}


def test_a_program_that_only_exchanges_may_keep_its_own_names(workspace: Workspace) -> None:
    (workspace.folder / "own_names.cpp").write_text("""
        #include <multigrain/halo/halo.hpp>
        using namespace multigrain;
        struct Box {} box;
        int Array, View, Executor, Traversal, op, for_each, reduce;
        int sum(Box) { return Array + View + Executor + Traversal + op + for_each + reduce; }
    """)
    workspace.do("mpicxx -std=c++20 -fsyntax-only own_names.cpp $(pkg-config --cflags multigrain)")


@pytest.mark.parametrize("suffix", COMPILERS)
def test_the_fragments_pass_their_hosts_checks(suffix: str, workspace: Workspace) -> None:
    assert workspace.run(f"fragments{suffix}") == ""


@pytest.mark.parametrize("suffix", COMPILERS)
def test_the_names_in_tables_and_sentences_compile(suffix: str, workspace: Workspace) -> None:
    workspace.do(COMPILERS[suffix].format(f"names{suffix} -fsyntax-only"))


def test_the_cmake_targets_and_the_cuda_switch_are_there(prefix: Path, tmp_path: Path) -> None:
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(targets LANGUAGES CXX Fortran)
        find_package(multigrain 0.1 REQUIRED)
        foreach(name balance core halo halo_fortran meter portable rng)
          get_target_property(type multigrain::${name} TYPE)
        endforeach()
        if(NOT DEFINED MULTIGRAIN_HAS_CUDA)
          message(FATAL_ERROR "MULTIGRAIN_HAS_CUDA is not set")
        endif()
    """)
    shell(f"cmake -S . -B out -DCMAKE_PREFIX_PATH={prefix}", tmp_path, "the targets")


@pytest.mark.parametrize("source", ["cpp/main.cpp", "c/main.c", "fortran/main.f90"])
def test_the_consumers_get_the_right_halos(source: str, workspace: Workspace) -> None:
    assert "the halos are right" in workspace.run(f"examples/consumers/{source}")


def test_mandelbrot_finds_the_sets_area_by_both_splits(workspace: Workspace) -> None:
    printed = workspace.run("examples/mandelbrot/mandelbrot.cpp", "50000")
    calibrated, queued = map(float, re.findall(r"area (\S+)", printed))
    assert calibrated == queued == pytest.approx(1.507, abs=0.015)


def test_diffusion_damps_a_sine_mode_at_diffusivity_times_wavenumber_squared(workspace: Workspace) -> None:
    wavenumber = 2 * math.pi * math.hypot(5 / 425, 3 / 300) / 12e3
    results = workspace.results_of("diffusion", "--case sine --steps 10")
    assert results["decay_per_s"] == pytest.approx(1e5 * wavenumber**2, rel=1e-3)


def test_seismic_waves_arrive_at_the_materials_speeds(workspace: Workspace) -> None:
    results = workspace.results_of("seismic", "--size 96x96x72")
    assert results["p_distance_km"] / results["p_arrival_s"] == pytest.approx(6.0, rel=0.02)
    assert results["s_distance_km"] / results["s_arrival_s"] == pytest.approx(3.5, rel=0.01)


def test_the_command_lines_work(prefix: Path, tmp_path: Path) -> None:
    page = Page(RELEASE / "commands.md")
    assert [flag for line in code_of(page) for flag in unknown_flags(line)] == []
    follow(page, tmp_path, prefix)


def test_every_input_key_is_taken_and_the_records_keep_theirs(prefix: Path, tmp_path: Path) -> None:
    follow(Page(RELEASE / "keys.md"), tmp_path, prefix)
    for line in (RELEASE / "records.txt").read_text().splitlines()[1:]:
        place, keys = line.split(": ")
        program, *path = place.split()
        value = json.loads((tmp_path / f"{program}.json").read_text())
        for key in path:
            value = value[key][0] if isinstance(value[key], list) else value[key]
        assert set(keys.split()) - set(value) == set(), place


@pytest.mark.parametrize("program", FLAGS)
def test_a_program_keeps_its_flags_and_their_words(program: str) -> None:
    text = subprocess.check_output([*program.split(), "--help"], text=True)
    offered = dict(re.findall(r"^ {1,4}(?:-\w, )?(--[\w-]+) ?(\S*)", text, re.MULTILINE))
    for flag, _, words in (entry.partition("=") for entry in FLAGS[program].split()):
        assert flag in offered
        assert set(re.findall(r"\w+", words)) <= set(re.findall(r"\w+", offered[flag])), flag
