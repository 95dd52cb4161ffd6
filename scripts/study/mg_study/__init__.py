"""Scaling studies: run a sweep, report on it, and predict beyond it. docs/studies.md is the manual."""

VERSION = "@PROJECT_VERSION@"


class InputError(Exception):
    """The request cannot be met as given. The message names the file, the key and the remedy."""


class NewerFormat(InputError):
    """A file is from a later release. It must not be taken for a damaged one, and replaced."""
