"""Keywords as a program's flags. The program itself lists and parses them."""

import difflib
import inspect
import numbers
import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from multigrain import _core
from multigrain.errors import InputError

File = str | os.PathLike[str]

# These need a process of their own.
_PROGRAM_ONLY = {
    "help",
    "version",
    "examples",
    "stall_warning",
    "stall_limit",
    "rehearse",
    "mpi_trace",
    "ranks_per_node",
    "counts_from",
}


# For type checkers and editors alone. A test holds them to the programs' flags.
class _SharedKeywords(TypedDict, total=False):
    checkpoint: File | None
    checkpoint_every: float | None
    stop_at: float | None
    restart: File | None
    device: Literal["auto", "cpu", "gpu", "hybrid"] | None
    threads: int | None
    precision: Literal["single", "double"] | None
    split: str | Sequence[float] | None
    objective: Literal["time", "energy"] | None
    save_calibration: File | None
    calibration: File | None
    gpu_memory: str | float | None
    cluster: File | None
    json: File | None
    trace: File | None
    sysfs: File | None
    quiet: bool


class _GridKeywords(_SharedKeywords, total=False):
    size: str | Sequence[int] | None
    variant: Literal["sync", "async", "persistent", "auto"] | None
    transport: Literal["staged", "direct", "ipc", "auto"] | None
    output: File | None
    picture: File | None


class PriceKeywords(_SharedKeywords, total=False):
    paths: float | None
    target_error: float | None
    max_paths: float | None
    rng: str | None
    seed: int | None
    variance_reduction: Literal["auto", "none"] | None
    steps_per_year: int | None
    greeks: bool
    greeks_only: str | Sequence[str] | None
    quote_vegas: bool
    compile: Literal["auto", "always", "never"] | None
    repair_correlation: bool
    csv: File | None
    long_csv: File | None


class PlateKeywords(_GridKeywords, total=False):
    iterations: float | None
    tolerance: float | None
    method: str | None
    depth: int | Literal["auto"] | None
    capacitance: bool
    no_grid_error: bool


class TransportKeywords(_GridKeywords, total=False):
    rtol: float | None
    iteration: Literal["sync", "async"] | None
    overlap: int | None
    compile: Literal["auto", "always", "never"] | None
    probes: File | None


class Flag(NamedTuple):
    name: str
    form: str  # as in "NXxNY"; empty if it takes no value
    help: str


def flags_of(program: str) -> dict[str, Flag]:
    """By keyword. Since `comm` is the communicator, --comm is `variant`."""
    flags = {name.replace("-", "_"): Flag(name, form, text) for name, form, text in _core.flags_of(program)}
    return {"variant" if key == "comm" else key: flags[key] for key in flags if key not in _PROGRAM_ONLY}


def arguments_of(keywords: Mapping[str, Any], program: str, function: str) -> list[bytes]:
    flags = flags_of(program)
    arguments = []
    for key, value in keywords.items():
        if key in _PROGRAM_ONLY:
            raise InputError(f"{function}() has no keyword '{key}'; that flag is for mg-{program} itself")
        if key not in flags:
            known = [*flags, "comm", "progress", *(["gather"] if "output" in flags else [])]
            near = difflib.get_close_matches(key.lower(), known, n=1)
            remedy = f"did you mean '{near[0]}'?" if near else f"expected one of: {', '.join(known)}"
            raise InputError(f"{function}() has no keyword '{key}'; {remedy}")
        flag = flags[key]
        if value is None:
            continue
        if flag.form:
            arguments.append(f"--{flag.name}={_word_of(value, flag, key)}")
        elif not isinstance(value, bool | np.bool_):
            raise InputError(f"{key}: expected True or False, not {value!r}")
        elif value:
            arguments.append(f"--{flag.name}")
    return [os.fsencode(argument) for argument in arguments]


def _word_of(value: Any, flag: Flag, key: str) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    names_file = flag.form.startswith(("FILE", "DIR"))
    if isinstance(value, str | bytes | os.PathLike):
        if (text := os.fsdecode(value)) and "\0" not in text:
            may_move = names_file and text != "-" and not _core.runs_keep_their_folder()
            return os.path.join(os.getcwd(), text) if may_move else text
    elif isinstance(value, list | tuple) and value and not names_file:
        return ("x" if flag.form.startswith("NXx") else ",").join(_word_of(one, flag, key) for one in value)
    elif isinstance(value, numbers.Real) and not isinstance(value, bool) and not names_file:
        return str(value) if isinstance(value, int) else repr(float(value)).removesuffix(".0")
    raise InputError(f"{key}: expected {'a path' if names_file else flag.form}, not {value!r}")


def document(function: Callable[..., Any], program: str) -> None:
    """Adds the keywords to the function's docstring, with the program's own help."""
    if function.__doc__ is None or not hasattr(_core, "flags_of"):
        return
    lines = [inspect.cleandoc(function.__doc__), "", f"The other keywords are the flags of mg-{program}:", ""]
    for key, flag in flags_of(program).items():
        line = f"{key}={flag.form or True}: {flag.help}"
        lines.append(textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="      "))
    function.__doc__ = "\n".join(lines)
