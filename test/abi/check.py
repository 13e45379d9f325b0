#!/usr/bin/env python3
"""Check the public headers and the library against facts.tsv.

Usage: check.py headers|alone|exports INCLUDE_FOLDER LIBRARY COMPILER...
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

SKIP = 77
HERE = Path(__file__).parent
PUBLIC = [
    "pmix.h",
    "pmix_common.h",
    "pmix_server.h",
    "pmix_tool.h",
    "pmix_version.h",
    "uvpmix.h",
    "pmix/src/include/pmix_frameworks.h",
]

# What must hold in C for each kind of fact, whose columns are {0}, {1} and so on.
RULES = {
    "constant": "#if !defined({0}) || {0} != {1}\n#error {0}\n#endif",
    "enumerator": "HOLDS({0} == {1});",
    "attribute": 'if (strcmp({0}, "{1}") != 0) differs("{0}");',
    "type": "HOLDS(SAME({0}, {1}));",
    "size": "HOLDS(sizeof({0}) == {1});",
    "field": "HOLDS(offsetof({0}, {1}) == {2} && SAME(__typeof__((({0} *)0)->{1}), {3}));",
    "macro": "#ifndef {0}\n#error {0}\n#endif",
    "function": "HOLDS(SAME(__typeof__({0}), {1}));",
}
PROGRAM = """#include <pmix_tool.h>
#include <stddef.h>
#define HOLDS(...) _Static_assert(__VA_ARGS__, #__VA_ARGS__)
#define SAME __builtin_types_compatible_p
#define differs(name) puts(name), failed = 1
int main(void) {
int failed = 0;
%s
return failed;
}
"""


def facts():
    lines = (HERE / "facts.tsv").read_text().splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def check_headers(include, library, compiler):
    body = "\n".join(RULES[kind].format(*columns) for kind, *columns in facts())
    program = library.parent / f"abi-facts-{os.getpid()}"
    command = [*compiler, f"-I{include}", "-xc", "-", "-o", program]
    try:
        subprocess.run(command, input=PROGRAM % body, text=True, check=True)
        subprocess.run([program], check=True)
    finally:
        program.unlink(missing_ok=True)


def check_alone(include, _library, compiler):
    """Each header compiles with nothing before it, and so does every initializer."""
    strict = ["-pedantic", "-Wall", "-Wextra", "-Wundef", "-Werror", "-fsyntax-only"]
    languages = [[*compiler, "-xc", "-std=c99"]]
    if shutil.which("c++"):
        languages.append(["c++", "-xc++", "-std=c++11"])
    sources = [f"#include <{name}>\nextern int unused;\n" for name in PUBLIC]
    sources.append((HERE / "macros.c").read_text())
    for language in languages:
        for source in sources:
            command = [*language, *strict, f"-I{include}", "-"]
            subprocess.run(command, input=source, text=True, check=True)
    if len(languages) == 1:
        print("There is no C++ compiler.")
        sys.exit(SKIP)


def check_exports(include, library, _compiler):
    """The library exports what the headers declare, and nothing else."""
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    exported = {line.split()[-1] for line in symbols.splitlines()}
    wanted = {name for kind, name, *_ in facts() if kind == "function"}
    wanted.add("pmix_framework_names")
    for header in [*include.rglob("*.h"), include.parent / "lib/types/old_names.h"]:
        wanted.update(re.findall(r"^PMIX_EXPORT [^(;]*?(\w+)\(", header.read_text(), re.MULTILINE))
    problems = [f"missing: {name}" for name in sorted(wanted - exported)]
    problems += [f"not declared: {name}" for name in sorted(exported - wanted)]
    if "[libpmix.so.2]" not in subprocess.check_output(["readelf", "-d", library], text=True):
        problems.append("the soname is not libpmix.so.2")
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    check = {"headers": check_headers, "alone": check_alone, "exports": check_exports}[sys.argv[1]]
    check(Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
