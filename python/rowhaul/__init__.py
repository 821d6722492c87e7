"""Moves tables and query results between databases, exactly and fast."""

import json

from rowhaul import _native

__version__: str = _native.version


def copy(source: str, target: str, **options: str) -> object:
    command = _native.Command("copy", [source, target], options, True)
    while (report := command.wait(50)) is None:
        pass
    return json.loads(report)
