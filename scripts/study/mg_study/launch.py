"""The launcher's command line for a layout, and the batch script for an allocation."""

import functools
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import InputError
from .setting import Setting
from .table import Entry


@dataclass(frozen=True)
class Launch:
    launcher: str
    program: str
    bind: bool
    cores_per_node: int
    gpus_per_node: int  # 0 for one for each rank
    options: dict[str, list[str]]  # by device
    batch_options: dict[str, list[str]]

    def gpus(self, setting: Setting) -> int:
        return min(setting.ranks // setting.nodes, self.gpus_per_node or setting.ranks)

    def oversubscribes(self, setting: Setting) -> bool:
        return setting.ranks // setting.nodes * setting.threads > self.cores_per_node

    def binds(self, setting: Setting) -> bool:
        return self.bind and not self.oversubscribes(setting)

    def identity(self, device: str) -> list[str | list[str]]:
        """What may change a result. A job's time limit does not."""
        batch = [word for word in self.batch_options[device] if not re.match(r"--time(=|\s|$)|-t", word)]
        return [self.launcher, self.program, self.options[device], batch]

    def environment(self, setting: Setting) -> dict[str, str]:
        variables = {"OMP_NUM_THREADS": str(setting.threads)}
        if self.binds(setting) and setting.threads > 1:
            variables |= {"OMP_PLACES": "cores", "OMP_PROC_BIND": "close"}
        if self.oversubscribes(setting):
            variables |= {"OMP_WAIT_POLICY": "passive", "OMPI_MCA_mpi_yield_when_idle": "1"}
        return variables

    def prefix(self, setting: Setting, variables: list[str]) -> list[str]:
        """What goes before the program. `variables` must reach every rank."""
        if self.launcher == "none":
            return []
        if self.launcher != "mpirun":
            words = self._srun(setting)
        elif is_hydra(self.program):
            words = self._hydra(setting)
        else:
            words = self._open_mpi(setting, variables)
        return [self.program, *words, *self.options[setting.device]]

    def _open_mpi(self, setting: Setting, variables: list[str]) -> list[str]:
        mapping = f"ppr:{setting.ranks // setting.nodes}:node"
        if self.binds(setting):
            words = ["--map-by", f"{mapping}:PE={setting.threads}", "--bind-to", "core"]
        else:
            words = ["--map-by", f"{mapping}:OVERSUBSCRIBE", "--bind-to", "none"]
        return ["-np", str(setting.ranks), *words, *(word for name in variables for word in ("-x", name))]

    def _hydra(self, setting: Setting) -> list[str]:
        binding = f"core:{setting.threads}" if self.binds(setting) else "none"
        return ["-n", str(setting.ranks), "-ppn", str(setting.ranks // setting.nodes), "-bind-to", binding]

    def _srun(self, setting: Setting) -> list[str]:
        words = [f"--nodes={setting.nodes}", f"--ntasks={setting.ranks}"]
        words += [f"--ntasks-per-node={setting.ranks // setting.nodes}", "--kill-on-bad-exit=1"]
        if self.oversubscribes(setting):
            words += ["--overcommit", "--cpus-per-task=1"]
        else:
            words += [f"--cpus-per-task={setting.threads}", "--threads-per-core=1"]
        words.append("--cpu-bind=" + ("cores" if self.binds(setting) else "none"))
        return words + ([f"--gpus-per-node={self.gpus(setting)}"] if setting.device == "gpu" else [])

    def batch_script(self, job: str, settings: list[Setting], seconds: float, out: Path) -> str:
        """One job holds whole nodes, and makes all the runs that need that many of one kind."""
        device = settings[0].device
        options = [f"--job-name=mg-study-{job}", f"--output={job}.log", f"--nodes={settings[0].nodes}"]
        options += ["--exclusive", f"--time={math.ceil(seconds / 60)}"]
        if device == "gpu":
            options.append(f"--gpus-per-node={max(map(self.gpus, settings))}")
        lines = [f"#SBATCH {directive(option)}" for option in options + self.batch_options[device]]
        resume = [sys.executable, str(Path(sys.argv[0]).resolve()), "resume", str(out), "--job", job]
        return "\n".join(["#!/bin/sh", *lines, f"exec {shlex.join(resume)}", ""])


def directive(option: str) -> str:
    """One word of an #SBATCH line, where a backslash protects the next letter."""
    if re.fullmatch(r"[\w@%+=:,./-]+", option):
        return option
    return '"' + re.sub(r"""(["'\\#])""", r"\\\1", option) + '"'


@functools.cache
def is_hydra(program: str) -> bool:
    """MPICH's and Intel's launcher, as against Open MPI's."""
    try:
        said = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    return "HYDRA" in said or "Intel" in said


def local_cores() -> int:
    def core_of(cpu: int) -> str:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        return siblings.read_text() if siblings.exists() else str(cpu)

    return len(set(map(core_of, os.sched_getaffinity(0))))


def own_program(name: str) -> str:
    """One of Multigrain's programs: beside mg-study, or else on the PATH."""
    beside = str(Path(sys.argv[0]).resolve().parent)
    if found := shutil.which(name, path=beside) or shutil.which(name):
        return os.path.abspath(found)
    raise InputError(f"{name} is neither in {beside} nor on the PATH; build or install it")


@functools.cache
def sees_gpu() -> bool:
    said = subprocess.run([own_program("mg-jacobi"), "--version"], capture_output=True, text=True).stdout
    return re.search(r"GPUs seen: [1-9]", said) is not None


def read_options(table: Entry, key: str) -> dict[str, list[str]]:
    options = {}
    for device in ("cpu", "gpu"):
        entries = table.get(key, []), table.get(device, {}).get(key, [])
        for entry in entries:
            if not all(word.isprintable() for word in entry.words()):
                entry.refuse("an option holds a line break or another control character; remove it")
        options[device] = [word for entry in entries for word in entry.words()]
    return options


def read_launch(table: Entry) -> Launch:
    lists = "options", "sbatch_options"
    table.allow_only("launcher", "program", "bind", "cores_per_node", "gpus_per_node", "cpu", "gpu", *lists)
    for device in ("cpu", "gpu"):
        table.get(device, {}).allow_only(*lists)
    launcher = table.get("launcher", "mpirun").choice("mpirun", "srun", "sbatch", "none")
    if launcher == "sbatch" and not table.find("cores_per_node"):
        table.refuse("sbatch needs cores_per_node, since the compute nodes may differ from this one")
    return Launch(
        launcher=launcher,
        program=table.get("program", "mpirun" if launcher == "mpirun" else "srun").text(),
        bind=table.get("bind", True).boolean(),
        cores_per_node=table.get("cores_per_node", local_cores()).count(),
        gpus_per_node=table.get("gpus_per_node", 0).count(least=0),
        options=read_options(table, "options"),
        batch_options=read_options(table, "sbatch_options"),
    )
