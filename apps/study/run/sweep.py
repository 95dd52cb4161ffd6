"""One [[sweep]] of a study file, unfolded into its points."""

import hashlib
import itertools
import json
import math
import re
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from ..common.files import Json, read_text
from ..common.plan import (
    CLUSTER_FILE,
    MPI_TRACE_FOLDER,
    OUTCOME_FILE,
    OUTPUT_FILE,
    RECORD_FILE,
    TRACE_FILE,
    Pattern,
    Point,
)
from ..common.programs import own_program, sees_gpu
from ..common.setting import DEVICES, Setting, Size, parse_size, size_text
from ..common.toml_file import Entry
from ..common.words import slug
from .launch import Launch
from .mpi_check import mpi_libraries

AXES = "nodes", "ranks_per_node", "threads", "variant", "size"
SIZE_FLAGS = {
    "jacobi": ("--size", 2),
    "pricer": ("--paths", 1),
    "multisplit": ("--size", 3),
    "linpack": ("--size", 1),
}
MPI_FLAGS = {"off": [], "profile": ["--mpi"], "trace": ["--mpi-trace", MPI_TRACE_FOLDER]}
MOST_POINTS = 20_000


@dataclass(frozen=True)
class StudyOptions:
    """What the top of the study file says for all sweeps."""

    launches: dict[str, Launch]  # by device
    cluster: Path | None
    keyed_cluster: Json
    trace: bool
    timeout_s: float

    @cached_property
    def has_gpu(self) -> bool:
        return sees_gpu()


def fill(template: str, values: dict[str, str]) -> str:
    """Replaces known names in braces, in one pass. All else stays as it is."""
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)


def placeholders(setting: Setting) -> dict[str, str]:
    rows = max(p for p in range(1, math.isqrt(setting.ranks) + 1) if setting.ranks % p == 0)
    values = {
        key: str(value) for key, value in asdict(setting).items() if key not in ("workload", "weak_size")
    }
    values |= {"size": size_text(setting.size), "ranks_per_node": str(setting.ranks_per_node)}
    values |= dict(zip(("nx", "ny", "nz"), map(str, setting.size), strict=False))
    return values | {"p": str(rows), "q": str(setting.ranks // rows)}


def grow(size: Size, factor: int, dimensions: int = 1) -> Size:
    """A problem `factor` times as large. A grid grows along x and y, its shorter side first. A single number
    is one side of a problem with so many `dimensions`."""
    if len(size) == 1:
        return (round(size[0] * math.pow(factor, 1 / dimensions)),)
    primes = []
    prime = 2
    while factor > 1:
        if factor % prime == 0:
            primes.append(prime)
            factor //= prime
        else:
            prime += 1
    sides = list(size)
    for prime in reversed(primes):
        sides[0 if sides[0] <= sides[1] else 1] *= prime
    return tuple(sides)


def monitored(command: list[str], flags: list[str], mpi: str) -> list[str]:
    return [own_program("mg-monitor"), *flags, *MPI_FLAGS[mpi], "--", *command]


def plain_name(entry: Entry, name: str) -> str:
    if name in ("", ".", "..", OUTCOME_FILE, RECORD_FILE, TRACE_FILE, CLUSTER_FILE) or re.search(
        "[/\0]", name
    ):
        entry.refuse(
            "expected the name of a file in the run's folder, without '/', and not one of mg-study's"
        )
    return name


def read_pattern(table: Entry, *keys: str) -> Pattern:
    table.allow_only("pattern", "file", *keys)
    source = table.at("pattern")
    try:
        if re.compile(source.text()).groups != 1:
            source.refuse("expected one group in parentheses, around the value")
    except re.error as error:
        source.refuse(f"not a regular expression: {error}")
    file = table.get("file", OUTPUT_FILE)
    return Pattern(
        pattern=source.text(),
        file=plain_name(file, file.text()),
        name=table.at("name").text() if "name" in keys else "",
        unit=table.get("unit", "").text(),
        scale=table.get("scale", 1).number(),
        tolerance=table.get("tolerance", 0).number(),
        better=table.at("better").choice("higher", "lower") if table.find("better") else "",
    )


class Sweep:
    def __init__(self, table: Entry, study: StudyOptions) -> None:
        table.allow_only(
            *("name", "driver", "command", "input", "arguments", "device", "cpu", "gpu", "scaling", "per"),
            *(
                "dimensions",
                "environment",
                "files",
                "figure",
                "answer",
                "timeout_s",
                "mpi",
                "record",
                "work",
                *AXES,
            ),
        )
        table.get("cpu", {}).allow_only(*AXES)
        table.get("gpu", {}).allow_only(*AXES, "optional")
        if bool(table.find("driver")) == bool(table.find("command")):
            table.refuse("give either driver or command")
        self.table, self.study = table, study
        self.driver = table.at("driver").choice(*SIZE_FLAGS) if table.find("driver") else ""
        self.command = [] if self.driver else table.at("command").words()
        if not self.driver and not self.command:
            table.at("command").refuse("expected the program and its arguments")
        self.name = table.get("name", self.driver or Path(self.command[0]).name).text()
        self.input = table.at("input").existing_file() if table.find("input") else None
        if self.driver in ("pricer", "multisplit") and not self.input:
            table.refuse(f"mg-{self.driver} needs the key 'input'")
        self.files = {
            plain_name(entry, name): read_text(entry.existing_file())
            for name, entry in table.get("files", {}).members().items()
        }
        self.environment = {}
        for name, entry in table.get("environment", {}).members().items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                entry.refuse("expected a variable's name: letters, digits and _")
            self.environment[name] = str(entry.value) if type(entry.value) is int else entry.text()
        self.figures = [
            read_pattern(entry, "name", "unit", "scale", "better") for entry in table.get("figure", []).each()
        ]
        self.answer = read_pattern(table.at("answer"), "tolerance") if table.find("answer") else None
        self.record = self._own_record()
        self.work = table.get("work", 0).number()
        if self.work and (self.driver or self.record):
            table.at("work").refuse("the program's own record states its work; remove this key")
        self.mpi = self._stated_mpi()
        self.links_mpi: dict[str, bool] = {}  # by program
        # Where the files lie does not change a result.
        self.identity = [
            hashlib.sha256(self.input.read_bytes()).hexdigest() if self.input else "",
            repr(study.keyed_cluster) if study.keyed_cluster else "",
            [self.driver, self.command, self.files, self.environment],
            [
                {key: value for key, value in asdict(pattern).items() if key != "better"}
                for pattern in [*self.figures, self.answer]
                if pattern
            ],
        ]
        if table.find("mpi") or self.record or self.work:
            self.identity.append([self.mpi, self.record, repr(self.work)])

    def _own_record(self) -> str:
        """Empty unless a command writes its run record itself."""
        if not (entry := self.table.find("record")):
            return ""
        if self.driver:
            entry.refuse("a driver always writes its record; remove this key")
        return RECORD_FILE if entry.text() == RECORD_FILE else plain_name(entry, entry.text())

    def _stated_mpi(self) -> str:
        """Empty if the program is to decide. A program's own record leaves no room for a profile."""
        if self.driver or self.record:
            return self.table.get("mpi", "off").choice("off", "trace")
        return self.table.at("mpi").choice(*MPI_FLAGS) if self.table.find("mpi") else ""

    @property
    def devices(self) -> list[str]:
        return [entry.choice(*DEVICES) for entry in self.table.get("device", "cpu").some()]

    @property
    def leaves_out_gpu(self) -> bool:
        optional = self.table.get("gpu", {}).get("optional", False)
        return "gpu" in self.devices and optional.boolean() and not self.study.has_gpu

    def points(self) -> Iterator[Point]:
        for device in self.devices:
            if device == "gpu" and self.leaves_out_gpu:
                continue
            variants = self._variants(device)
            axes: tuple[list[int], list[int], list[Entry], list[str], list[Size]] = (
                [entry.count() for entry in self._axis(device, "nodes", 1).some()],
                [entry.count() for entry in self._axis(device, "ranks_per_node", 1).some()],
                self._axis(device, "threads", "all" if device == "cpu" and self.driver else 1).some(),
                list(variants),
                self._sizes(device),
            )
            if math.prod(len(axis) for axis in axes) > MOST_POINTS:
                self.table.refuse(f"more than {MOST_POINTS} points; shorten the lists")
            for nodes, per_node, threads, variant, size in itertools.product(*axes):
                ranks = nodes * per_node
                count = self._threads(threads, device, per_node)
                setting = Setting(
                    self.name, device, nodes, ranks, count, variant, *self._scale(size, nodes, ranks)
                )
                yield self._point(setting, variants[variant])

    def _axis(self, device: str, key: str, default: object) -> Entry:
        return self.table.get(device, {}).find(key) or self.table.get(key, default)

    def _threads(self, entry: Entry, device: str, ranks_per_node: int) -> int:
        if isinstance(entry.value, str) and entry.choice("all"):
            return max(1, self.study.launches[device].node.cores // ranks_per_node)
        return entry.count(most=4096)

    def _variants(self, device: str) -> dict[str, list[str]]:
        """The arguments of each variant, by name."""
        entry = self._axis(device, "variant", {})
        if isinstance(entry.value, dict):
            return {name: words.words() for name, words in entry.members().items()} or {"": []}
        if not self.driver:
            return {name.text(): [] for name in entry.some()}
        if self.driver == "pricer":
            entry.refuse('mg-pricer has no --comm; give a table, as in { sobol = ["--rng", "sobol"] }')
        if self.driver == "linpack":
            entry.refuse('mg-linpack has no --comm; give a table, as in { wide = ["--block", "384"] }')
        names = [name.choice("sync", "async", "persistent", "auto") for name in entry.some()]
        return {name: ["--comm", name] for name in names}

    def _sizes(self, device: str) -> list[Size]:
        sizes = []
        for entry in self._axis(device, "size", []).each():
            try:
                sizes.append(parse_size(str(entry.value)))
            except ValueError:
                entry.refuse('expected a whole number, or a grid as in "1024x1024"')
            if self.driver and len(sizes[-1]) != (axes := SIZE_FLAGS[self.driver][1]):
                entry.refuse(f'expected a size such as "{"x".join(["100"] * axes)}" for mg-{self.driver}')
        if self.driver == "linpack" and not sizes and not self.input:
            self.table.refuse(
                "mg-linpack needs the key 'size' or 'input', so that all points solve one system"
            )
        return sizes or [()]

    def _scale(self, size: Size, nodes: int, ranks: int) -> tuple[Size, Size]:
        if self.table.get("scaling", "strong").choice("strong", "weak") == "strong":
            return size, ()
        if not size:
            self.table.refuse("weak scaling needs the key 'size'")
        factor = nodes if self.table.get("per", "node").choice("node", "rank") == "node" else ranks
        dimensions = self.table.get("dimensions", 2 if self.driver == "linpack" else 1).count(most=6)
        return grow(size, factor, dimensions), size

    def _program(self, setting: Setting, values: dict[str, str]) -> list[str]:
        """The ranks' command, before the sweep's arguments."""
        flags = ["--device", setting.device, "--quiet", "--json", RECORD_FILE]
        flags += ["--trace", TRACE_FILE] if self.study.trace else []
        flags += ["--cluster", CLUSTER_FILE] if self.study.cluster else []
        if self.driver:
            flags += [SIZE_FLAGS[self.driver][0], size_text(setting.size)] if setting.size else []
            inputs = [str(self.input)] if self.input else []
            driver = [own_program(f"mg-{self.driver}"), *inputs, "--threads", str(setting.threads), *flags]
            return driver if self.mpi == "off" else monitored(driver, ["--quiet"], self.mpi)
        program, *rest = (fill(word, values) for word in self.command)
        if "/" in program:
            program = str(Path(values["here"]) / program)
        if not shutil.which(program):
            self.table.at("command").refuse(
                f"there is no program {program}; give its path, or put it on the PATH"
            )
        if program not in self.links_mpi and not self.mpi:
            environment = {name: fill(value, values) for name, value in self.environment.items()}
            self.links_mpi[program] = bool(
                mpi_libraries(Point("", setting, ["--", program, *rest], environment))
            )
        flags += ["--work", repr(self.work * setting.volume)] if self.work else []
        mpi = self.mpi or ("profile" if self.links_mpi[program] else "off")
        return monitored([program, *rest], ["--quiet"] if self.record else flags, mpi)

    def _point(self, setting: Setting, variant_arguments: list[str]) -> Point:
        launch = self.study.launches[setting.device]
        layout = launch.layout(setting, is_driver=bool(self.driver))
        if launch.kind == "none" and setting.ranks > 1:
            self.table.refuse("the launcher 'none' starts one rank; choose mpirun, srun or sbatch")
        values = placeholders(setting) | {
            "here": str(self.table.file.resolve().parent),
            "input": str(self.input or ""),
        }
        arguments = self.table.get("arguments", []).words() + variant_arguments
        command = self._program(setting, values) + [fill(word, values) for word in arguments]
        if ":" in command and launch.kind != "none":
            self.table.refuse(
                "the launcher would take a lone ':' to start another program; put it in a script"
            )
        environment = launch.environment(layout) | {k: fill(v, values) for k, v in self.environment.items()}
        files = {name: fill(text, values) for name, text in self.files.items()}
        if self.study.cluster:
            files[CLUSTER_FILE] = read_text(self.study.cluster)

        identity = [self.identity, asdict(setting), arguments, launch.binds(setting), launch.identity()]
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:10]
        counts = f"{setting.device}-n{setting.nodes}-r{setting.ranks}-t{setting.threads}"
        return Point(
            key=f"{slug(f'{self.name[:20]}-{counts}-{size_text(setting.size)}-{setting.variant}')}-{digest}",
            setting=setting,
            command=launch.prefix(layout, list(environment)) + command,
            environment=environment,
            files=files,
            figures=self.figures,
            answer=self.answer,
            timeout_s=self.table.get("timeout_s", self.study.timeout_s).count(most=10**7),
            study_file=str(self.table.file.resolve()),
            record=self.record or RECORD_FILE,
        )
