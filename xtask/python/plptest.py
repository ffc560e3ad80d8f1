"""The part of plptest that an index of testsets uses."""

from __future__ import annotations

from collections.abc import Iterable

__all__ = ["Testset"]


class Testset:
    """Names further testset files, relative to the file that it stands in."""

    def __init__(self, name: str, files: Iterable[str] = (), **_options: object) -> None:
        self.name = name
        self.files = list(files)
