"""Notes everything that a user's script reads or looks for, so that its results can be cached.

The other side is xtask/src/base/inputs.rs. What cannot be followed, such as another process, is noted as that.
"""

from __future__ import annotations

import importlib.machinery
import json
import os
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import Any


def _prefixes(*folders: str) -> tuple[str, ...]:
    return tuple(folder + os.sep for folder in folders)


_OURS = _prefixes(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_STANDARD = _prefixes(sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"))
_INSTALLED = _prefixes(site.getusersitepackages(), *site.getsitepackages())

#: The native code of these packages only computes. Any other may read files where Python does not see it.
_TRUSTED_PACKAGES = ("numpy", "scipy", "pywt")

#: These audit events hand the work to something that cannot be followed.
_UNFOLLOWED_EVENTS = {
    "ctypes.dlopen",
    "os.exec",
    "os.fork",
    "os.forkpty",
    "os.posix_spawn",
    "os.spawn",
    "os.system",
    "socket.connect",
    "socket.sendto",
    "sqlite3.connect",
    "subprocess.Popen",
}


def is_local(path: str) -> bool:
    """Whether a module's file is the user's own."""
    return not path.startswith(("<", *_STANDARD, *_INSTALLED, *_OURS))


class Inputs:
    """What one script's results depend on."""

    #: The inputs of the script that is running, if one is.
    current: Inputs | None = None

    def __init__(self) -> None:
        self.files: set[str] = set()
        self.listings: set[str] = set()
        self.variables: set[str] = set()
        #: The names that imports have looked for, by the folders that they searched.
        self.searches: dict[tuple[str, ...], set[str]] = {}
        self.is_followed = True
        self._described: tuple[tuple[int, ...], str] | None = None

    def describe(self) -> dict[str, Any]:
        """The inputs travel as one string, which the runner reads only when it is new."""
        sizes = tuple(map(len, [_PACKAGES.files, self.files, self.listings, self.variables, *self.searches.values()]))
        if self._described is None or self._described[0] != sizes:
            inputs = {
                "files": sorted(self.files | _PACKAGES.files),
                "listings": sorted(self.listings),
                "variables": sorted(self.variables),
                "searches": [{"folders": folders, "names": sorted(names)} for folders, names in self.searches.items()],
            }
            self._described = sizes, json.dumps(inputs)
        return {"inputs": self._described[1], "is_followed": self.is_followed and _PACKAGES.is_followed}


#: An installed package is imported once in a worker, and then serves every script.
_PACKAGES = Inputs()


def _callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def _is_trusted(path: str) -> bool:
    for folder in _INSTALLED:
        if path.startswith(folder):
            return path[len(folder) :].split(os.sep)[0] in _TRUSTED_PACKAGES
    return path.startswith(("<", *_STANDARD, *_OURS))


def _owner() -> Inputs | None:
    """Whose doing the present call is: the script's, that of a package which is being imported, or nobody's."""
    if Inputs.current is None:
        return None
    for frame in _callers():
        path = frame.f_code.co_filename
        if is_local(path):
            return Inputs.current
        if frame.f_code.co_name == "<module>" and not path.startswith("<string>"):
            return None if _is_trusted(path) else _PACKAGES
    return None


def _whole(path: Any) -> str:
    """It keeps `..`, which may follow a link."""
    return os.path.join(os.getcwd(), os.fsdecode(path))


def _note_file(path: Any) -> None:
    if Inputs.current is None or not isinstance(path, (str, bytes, os.PathLike)):
        return
    whole = _whole(path)
    if whole.endswith(".pyc") and "__pycache__" in whole:
        whole = os.path.join(os.path.dirname(os.path.dirname(whole)), os.path.basename(whole).split(".")[0] + ".py")
    if whole.startswith(_INSTALLED):
        _PACKAGES.files.add(whole)
    elif is_local(whole) and whole != os.devnull and (owner := _owner()):
        owner.files.add(whole)
        is_live = whole.startswith(("/proc/", "/sys/", "/dev/")) and not whole.startswith("/dev/shm/")
        owner.is_followed &= not is_live


def _note_listing(path: Any) -> None:
    # The import system lists folders too. `_ImportWatcher` says more exactly what it is after.
    if any(frame.f_code.co_name == "_fill_cache" for frame in _callers()):
        return
    owner = _owner()
    if owner is Inputs.current and owner:
        if isinstance(path, int):
            owner.is_followed = False
        else:
            owner.listings.add(_whole(path or "."))


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        if arguments[2] & os.O_ACCMODE != os.O_WRONLY and not arguments[2] & os.O_TRUNC:
            _note_file(arguments[0])
    elif event in ("os.listdir", "os.scandir"):
        _note_listing(arguments[0])
    elif event == "import" and arguments[1]:
        # Only a native module is announced with its file.
        _note_file(arguments[1])
        _PACKAGES.is_followed &= _is_trusted(arguments[1])
    elif event in _UNFOLLOWED_EVENTS and (owner := _owner()):
        owner.is_followed = False


class _ImportWatcher:
    """A finder that finds nothing. It notes where a module is looked for, since one may appear there later."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, _target: object = None) -> None:
        owner = _owner()
        if owner is Inputs.current and owner:
            folders = [_whole(folder) for folder in (sys.path if path is None else path)]
            searched = [folder for folder in folders if is_local(folder + os.sep) or folder + os.sep in _INSTALLED]
            leaf = name.rpartition(".")[2]
            endings = ["", "/__init__.py", *importlib.machinery.all_suffixes()]
            owner.searches.setdefault(tuple(searched), set()).update(leaf + ending for ending in endings)


class _WatchedCall:
    """A function of `os` that asks about a path. No audit event tells of these.

    It is an object, since a function would become a method where `pathlib` keeps it in a class.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.__name__ = function.__name__

    def __call__(self, path: Any, *args: Any, **options: Any) -> Any:
        _note_file(path)
        return self.function(path, *args, **options)


class _WatchedEnvironment(os._Environ):  # type: ignore[type-arg]
    def __getitem__(self, name: Any) -> Any:
        owner = _owner()
        if owner is Inputs.current and owner:
            owner.variables.add(os.fsdecode(name))
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[Any]:
        owner = _owner()
        if owner is Inputs.current and owner:
            owner.is_followed = False
        return super().__iter__()


def watch() -> None:
    """Starts to note the inputs of whichever script is running."""
    sys.addaudithook(_on_audit_event)
    sys.meta_path.insert(0, _ImportWatcher)
    os.environ.__class__ = os.environb.__class__ = _WatchedEnvironment
    for name in ("stat", "lstat", "access", "readlink"):
        original = getattr(os, name)
        watched = _WatchedCall(original)
        setattr(os, name, watched)
        for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if original in supported:
                supported.add(watched)
