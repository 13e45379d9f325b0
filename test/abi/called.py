#!/usr/bin/env python3
"""Check that a test calls every function that the library exports.

Usage: called.py BUILD_FOLDER LIBRARY

It reads the tests' object files, so a call through a macro counts and a comment does not.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

SKIP = 77


def functions(*arguments):
    symbols = subprocess.run(["nm", *arguments], check=True, capture_output=True, text=True).stdout
    return set(re.findall(r" [TU] ((?:PMIx|pmix|uvpmix)_\w+)", symbols))


def main():
    build, library = Path(sys.argv[1]), sys.argv[2]
    objects = [
        build / command["output"]
        for command in json.loads((build / "compile_commands.json").read_text())
        if re.search(r"test/(abi|unit|integration|support)/", command["output"])
    ]
    if not all(path.exists() for path in objects):
        print("not every test has been built")
        sys.exit(SKIP)
    uncalled = functions("-D", "--defined-only", library) - functions("-u", *objects)
    if uncalled:
        sys.exit("no test calls " + " ".join(sorted(uncalled)))


main()
