"""What users' programs and scripts can name: the installed headers' declarations, the Fortran module, and
the programs' flags. Run by itself, it prints them in the form of released_names.txt, for a release to keep:

    MULTIGRAIN_PROGRAMS=build/bin python3 tests/design/public_names.py > tests/design/released_names.txt
"""

import functools
import json
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from sources import ROOT, code_of, included_by, installed_headers, reachable_from

Names = set[tuple[str, str]]  # a scope, which may be empty, and a name in it

FORTRAN_MODULE = "lib/halo/fortran/multigrain_halo.f90"
DRIVERS = "mg-jacobi", "mg-pricer", "mg-multisplit", "mg-monitor"
PROGRAMS = *DRIVERS, "mg-study", *(f"mg-study {word}" for word in ("run", "resume", "report", "predict"))


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def simplified(code: str) -> str:
    """Without what makes ctags overlook a declaration, and with each C struct named like its typedef."""
    code = re.sub(r"^#\s*(if|else|elif|endif).*", "", code, flags=re.MULTILINE)
    code = re.sub(r"(?<!define )\bMULTIGRAIN_(INLINE|HOST_DEVICE)\b|\[\[\w+\]\]", "", code)
    code = re.sub(r"template <[^<>]*>", "", code)
    code = re.sub(r"= \w+\{\w+\} << \d+", "", code)
    return re.sub(r"typedef struct (\{[^}]*\}) (\w+);", r"struct \2 \1;", code)


@functools.cache
def tags() -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        for header in installed_headers():
            (folder / header).parent.mkdir(parents=True, exist_ok=True)
            (folder / header).write_text(simplified(code_of(header)), encoding="utf-8")
        options = "--options=NONE", "--language-force=C++", "--kinds-C++=+pN-n", "--fields=+aZ"
        lines = output_of("ctags", *options, "--output-format=json", "-f", "-", "-R", folder).splitlines()
        return [tag | {"path": os.path.relpath(tag["path"], folder)} for tag in map(json.loads, lines)]


def scope_of(tag: dict[str, str]) -> str:
    return re.sub(r"^__anon\w+", "", tag.get("scope", ""))


@functools.cache
def declared_in(header: Path) -> Names:
    hidden = {f"{scope_of(tag)}::{tag['name']}" for tag in tags() if tag.get("access") == "private"}
    names: Names = set()
    for tag in tags():
        scope, name = scope_of(tag), tag["name"].replace(" ", "")
        internal = "detail" in scope.split("::") or tag.get("scopeKind") == "function" or scope in hidden
        if tag["path"] != str(header) or internal or tag.get("access", "public") != "public":
            continue
        constructs = name in (scope.split("::")[-1], f"~{scope.split('::')[-1]}")
        inherits_constructors = tag["kind"] == "name" and tag.get("scopeKind") == "class"
        if not (constructs or inherits_constructors or name.startswith("__anon") or name.endswith("_H")):
            names.add((scope, name))
        if used := re.search(r"using (\w+::\w+);", tag["pattern"]):  # a type brings its members
            members = [member for member in tags() if scope_of(member).endswith(used[1])]
            names |= {(f"{scope}::{name}", m["name"]) for m in members if m.get("access") == "public"}
    # A header that declares nothing is there for those that it gathers.
    return names or {("#include", other.name) for other in included_by(header)}


def visible_through(header: Path) -> Names:
    return set().union(*map(declared_in, reachable_from(header)))


def fortran_names() -> Names:
    """Callers may name any argument, so those count too."""
    code = re.sub(r"!.*|&\n", "", (ROOT / FORTRAN_MODULE).read_text(encoding="utf-8"))
    arguments = dict(re.findall(r"(?:subroutine|function) (\w+)\((.*?)\)", code))
    names: Names = set()

    def add(scope: str, listed: str) -> None:
        names.update((scope, name) for name in re.findall(r"(?:^|,)\s*([a-z]\w*)", listed))

    for listed in re.findall(r"\bpublic\b.*::(.*)", code):
        add("", listed)
    for type_name, body in re.findall(r"type, public.*?:: (\w+)\n(?!\s*private\n)(.*?)end type", code, re.S):
        for listed in re.findall(r"^(?!.*private).*::(.*)", body, re.MULTILINE):
            add(type_name, listed)
        for method, procedure in re.findall(r"(\w+) => (\w+)", body):
            add(f"{type_name}%{method}", arguments[procedure].partition(",")[2])
    for generic, procedures in re.findall(r"interface (\w+)\s+module procedure (.*)", code):
        for procedure in procedures.split(", "):
            add(generic, arguments[procedure])
    return names


def flags_of(program: str) -> Names:
    """With the words that a flag chooses from."""
    name, *command = program.split()
    text = output_of(Path(os.environ["MULTIGRAIN_PROGRAMS"]) / name, *command, "--help")
    names: Names = set()
    for flag, value in re.findall(r"^ {1,4}(?:-\w, )?(--[\w-]+) ?(\S*)", text, re.MULTILINE):
        names.add(("", flag))
        names |= {(flag, word) for word in re.split("[|,{}]", value) if re.fullmatch(r"[a-z]\w*", word)}
    return names


def main() -> None:
    places = {str(header): declared_in(header) for header in installed_headers()}
    places |= {FORTRAN_MODULE: fortran_names()} | {program: flags_of(program) for program in PROGRAMS}
    for place, names in places.items():
        scopes = defaultdict(list)
        for scope, name in sorted(names):
            scopes[scope].append(name)
        print(place)
        for scope, members in scopes.items():
            print(f"  [{scope}]", *members)


if __name__ == "__main__":
    main()
