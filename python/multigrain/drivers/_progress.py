"""Shows how far a run has come."""

import sys
import time
from collections.abc import Callable
from typing import Any

Progress = bool | None | Callable[[float, str], object]

_FIRST_AFTER_S = 2.0


class Display:
    """Shows nothing."""

    def show(self, fraction: float, line: str) -> None:
        pass

    def clear(self) -> None:
        """Makes room for a warning, or for what follows the run."""

    def complete(self) -> None:
        """The run has finished."""


class _Callback(Display):
    def __init__(self, function: Callable[[float, str], object]) -> None:
        self._function = function

    def show(self, fraction: float, line: str) -> None:
        self._function(fraction, line)

    def complete(self) -> None:
        self._function(1.0, "100%")


class _Timed(Display):
    """Keeps a short run silent, and a long one from flooding its output."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._next_s = _FIRST_AFTER_S

    def show(self, fraction: float, line: str) -> None:
        spent_s = time.monotonic() - self._start
        if spent_s >= self._next_s:
            self._next_s = spent_s + self._draw(fraction, line, spent_s)

    def _draw(self, fraction: float, line: str, spent_s: float) -> float:
        """Returns the seconds until the next."""
        raise NotImplementedError


class _Log(_Timed):
    def _draw(self, fraction: float, line: str, spent_s: float) -> float:
        print(line, file=sys.stderr, flush=True)
        return min(max(spent_s / 4, 2.0), 60.0)


class _Terminal(_Timed):
    _ERASE = "\r\033[K"
    _is_open = False

    def _draw(self, fraction: float, line: str, spent_s: float) -> float:
        print(self._ERASE + line, end="", file=sys.stderr, flush=True)
        self._is_open = True
        return 0.5

    def clear(self) -> None:
        if self._is_open:
            print(self._ERASE, end="", file=sys.stderr, flush=True)
        self._is_open = False


class _Notebook(_Timed):
    _handle: Any = None

    def _draw(self, fraction: float, line: str, spent_s: float) -> float:
        import html

        bar = f'<progress value="{fraction:.3f}"></progress> {html.escape(line)}'
        self._put({"text/html": bar, "text/plain": line})
        return 0.5

    def clear(self) -> None:
        if self._handle is not None:
            self._put({"text/html": "", "text/plain": ""})

    def _put(self, forms: dict[str, str]) -> None:
        if self._handle is None:
            self._handle = sys.modules["IPython.display"].display(forms, raw=True, display_id=True)
        else:
            self._handle.update(forms, raw=True)


def _in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    return getattr(shell, "kernel", None) is not None


def display_for(progress: Progress) -> Display:
    if callable(progress):
        return _Callback(progress)
    if not progress or sys.stderr is None:
        return Display()
    if _in_notebook():
        return _Notebook()
    return _Terminal() if sys.stderr.isatty() else _Log()
