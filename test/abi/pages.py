#!/usr/bin/env python3
"""Check that each function which the library exports has a man page that describes it. The names
in lower case are left out: they are only there for old binaries, and no header declares them.

Usage: pages.py LIBRARY [MAN3]
"""

import re
import subprocess
import sys
from pathlib import Path

SKIP = 77


def page_of(name, folder):
    path = folder / f"{name}.3uvpmix"
    text = path.read_text() if path.exists() else ""
    link = re.fullmatch(r"\.so man3/(\S+)\s*", text)
    return (folder / link[1]).read_text() if link else text


def faults(library, folder):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    names = re.findall(r" T ((?:PMIx|uvpmix)_\w+)", symbols)
    if not names:
        yield f"{library} exports no function"
    for name in names:
        # A heading with its prototype, and then text.
        if not re.search(rf'^\.SS ".*\b{name} \(.*"\n[^.\s]', page_of(name, folder), re.MULTILINE):
            yield f"{name} has no page: give it a /** comment */ inside a @defgroup"


if __name__ == "__main__":
    if len(sys.argv) == 2:
        print("the build was set up without Doxygen")
        sys.exit(SKIP)
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit("\n".join(faults(sys.argv[1], Path(sys.argv[2]))) or None)
