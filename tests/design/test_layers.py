"""Includes point one way, and the choice of a CUDA build stays out of the solvers."""

import ast
import graphlib
import re
import unittest
from collections.abc import Hashable, Iterable
from pathlib import Path

from sources import ROOT, code_of, included_by, installed_headers, sources

INCLUDES = [(source, header) for source in sources() for header in included_by(source)]

# Where a primitive has one body for the host and one of GPU instructions. The formulas on top have one.
DEVICE_PRIMITIVES = (
    "lib/core/",
    "lib/rng/include/",
    "apps/multisplit/kernels/array.hpp",
    "apps/pricer/kernel/correlate.hpp",
    "apps/pricer/kernel/gather.hpp",
    "apps/pricer/kernel/noise.hpp",
    "apps/pricer/kernel/path.hpp",
    "apps/pricer/kernel/tensor_product.hpp",
)


def part_of(path: Path) -> str:
    """As in "lib/halo" or "apps/pricer"."""
    return "/".join(path.parts[:2])


def crossings(top: str, allowed: tuple[str, ...]) -> list[str]:
    """The includes under `top` that leave their own part for one that is not allowed."""
    return [
        f"{source} includes {header}"
        for source, header in INCLUDES
        if source.parts[0] == top and part_of(header) != part_of(source)
        if not f"{part_of(header)}/".startswith(allowed)
    ]


def cycle_in(uses: Iterable[tuple[Hashable, Hashable]]) -> str:
    sorter: graphlib.TopologicalSorter[Hashable] = graphlib.TopologicalSorter()
    for user, used in uses:
        if user != used:
            sorter.add(user, used)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return " uses ".join(map(str, reversed(error.args[1])))
    return ""


def files_with(pattern: str, outside: tuple[str, ...]) -> list[str]:
    names = [str(path) for path in sources() if re.search(pattern, code_of(path), re.MULTILINE)]
    return [name for name in names if not name.startswith(outside)]


class Includes(unittest.TestCase):
    def test_every_include_in_quotes_names_a_file_of_the_tree(self) -> None:
        for source in sources():
            names = {header.name.removesuffix(".in") for header in included_by(source)}
            for name in re.findall(r'#\s*include "(.+)"', code_of(source)):
                self.assertIn(Path(name).name, names, source)

    def test_a_library_uses_core_and_halo_at_most(self) -> None:
        self.assertEqual(crossings("lib", ("lib/core/", "lib/halo/")), [])

    def test_a_program_uses_the_libraries_and_common_but_no_other_program(self) -> None:
        self.assertEqual(crossings("apps", ("lib/", "apps/common/")), [])

    def test_a_librarys_private_headers_serve_its_own_sources_alone(self) -> None:
        installed = set(installed_headers())
        for source, header in INCLUDES:
            if header.parts[0] == "lib" and header not in installed:
                self.assertEqual(source.parts[:3], header.parts[:3], f"{source} includes {header}")

    def test_no_files_include_each_other_in_a_circle(self) -> None:
        self.assertEqual(cycle_in(INCLUDES), "")

    def test_no_folders_include_each_other_in_a_circle(self) -> None:
        folders = [(user.parent, used.parent) for user, used in INCLUDES]
        self.assertEqual(cycle_in(folders), "")


def study_imports() -> list[tuple[Path, Path]]:
    """Each module of mg-study with one that it imports, as paths from apps/study without a suffix."""
    top, pairs = ROOT / "apps/study", []
    for path in top.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level > 0:
                source = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                for alias in node.names:
                    used = source / alias.name if (source / f"{alias.name}.py").exists() else source
                    pairs.append((path.relative_to(top).with_suffix(""), used.relative_to(top)))
    return pairs


class Study(unittest.TestCase):
    def test_no_modules_import_each_other_in_a_circle(self) -> None:
        self.assertIn((Path("cli"), Path("run/runner")), study_imports())
        self.assertEqual(cycle_in(study_imports()), "")

    def test_a_subpackage_imports_only_those_below_it(self) -> None:
        below = {"common": [], "run": ["common"], "results": ["common"], "output": ["common", "results"]}
        below["report"] = below["predict"] = ["common", "results", "output"]
        below["advise"] = [*below["predict"], "predict"]
        for user, used in study_imports():
            if subpackage := user.parent.name:
                allowed = [subpackage, *below[subpackage]]
                self.assertTrue(any(map(used.is_relative_to, allowed)), f"{user} imports {used}")


class Cuda(unittest.TestCase):
    def test_only_core_asks_the_preprocessor_whether_the_build_has_cuda(self) -> None:
        self.assertEqual(files_with("MULTIGRAIN_HAS_CUDA", outside=("lib/core/",)), [])

    def test_only_primitives_ask_whether_they_are_compiled_for_a_gpu(self) -> None:
        self.assertEqual(files_with(r"^\s*#\s*(if|elif).*(CUDA|NVCC)", outside=DEVICE_PRIMITIVES), [])

    def test_no_installed_header_but_a_cuh_file_needs_the_cuda_toolkit(self) -> None:
        users = files_with(r"#\s*include <(cuda|curand|nvtx|.*\.cuh>)", outside=("apps/",))
        self.assertEqual([name for name in users if "/include/" in name and not name.endswith(".cuh")], [])


if __name__ == "__main__":
    unittest.main()
