#!/usr/bin/env python3
"""Check that the library's objects keep to their layers. A call through a public header needs no
include of ours, so only the symbols show it.

Usage: symbols.py ARCHIVE
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# A tool starts its server through the life cycle, which therefore knows that part by name.
ALLOWED = {("runtime", "part_server")}


def symbols(archive, option):
    """Yields (object, symbol). Meson names the object of lib/FOLDER/NAME.c FOLDER_NAME.c.o."""
    command = ["nm", "--portability", "--print-file-name", "--extern-only", option, archive]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    for path, symbol in re.findall(r"([^\[\s]+\.o)\]?: (\S+)", listing):
        yield Path(path).name, symbol


def core_faults(archive):
    """The server's core reaches its features only through tables of functions."""
    owners = {symbol: name for name, symbol in symbols(archive, "--defined-only")}
    if not any(name.startswith("server_core_") for name in owners.values()):
        yield f"{archive} has no objects of server/core/"
    for name, symbol in symbols(archive, "--undefined-only"):
        owner = owners.get(symbol, "")
        is_feature = owner.startswith("server_") and not owner.startswith("server_core_")
        if name.startswith("server_core_") and is_feature:
            yield f"{name} uses {symbol} of {owner}"


def faults(archive):
    yield from core_faults(archive)
    order = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    owners = {symbol: name.split("_")[0] for name, symbol in symbols(archive, "--defined-only")}
    if not {"client", "server"} <= set(owners.values()):
        yield f"{archive} has no objects of client/ and server/"
    for name, symbol in symbols(archive, "--undefined-only"):
        user, owner = name.split("_")[0], owners.get(symbol)
        if user not in order or owner not in order or (user, symbol) in ALLOWED:
            continue
        if order.index(owner) > order.index(user) or (user, owner) == ("server", "client"):
            yield f"{name} uses {symbol} of {owner}/"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit("\n".join(faults(sys.argv[1])) or None)
