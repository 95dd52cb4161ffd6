"""Scaling studies: run a sweep, report on it, and predict beyond it. See docs/comparing/studies.md."""

VERSION = "@PROJECT_VERSION@"
