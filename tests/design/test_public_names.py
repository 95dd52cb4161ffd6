"""Every name that a release made public is still there. New ones are free to come."""

import shutil
import unittest
from collections.abc import Callable
from pathlib import Path

from public_names import FORTRAN_MODULE, Names, flags_of, fortran_names, output_of, visible_through


def released() -> dict[str, Names]:
    """By header, module or program."""
    places: dict[str, Names] = {}
    for line in Path(__file__).with_name("released_names.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith(" "):
            names = places[line] = set()
        else:
            scope, *members = line.split()
            names |= {(scope[1:-1], member) for member in members}
    return places


class ReleasedNames(unittest.TestCase):
    def expect_kept(self, mark: str, names_of: Callable[[str], Names]) -> None:
        places = {place: names for place, names in released().items() if mark in place}
        self.assertTrue(places)
        for place, names in places.items():
            with self.subTest(place):
                self.assertEqual(sorted(names - names_of(place)), [])

    def test_each_installed_header_still_gives_its_names(self) -> None:
        if not shutil.which("ctags") or "+json" not in output_of("ctags", "--version"):
            self.skipTest("it needs Universal Ctags")
        self.expect_kept("/include/", lambda header: visible_through(Path(header)))

    def test_the_fortran_module_keeps_its_names_and_arguments(self) -> None:
        self.expect_kept(FORTRAN_MODULE, lambda _: fortran_names())

    def test_each_program_keeps_its_flags_and_their_words(self) -> None:
        self.expect_kept("mg-", flags_of)


if __name__ == "__main__":
    unittest.main()
