#!/usr/bin/env python3
"""Write the tables of names for names.c from the public headers, so that the two cannot differ.

Usage: names.py CONSTANTS_HEADER... ATTRIBUTES_HEADER OUTPUT

Each typedef names the constants that follow it. The tables hold no pointers: the loader would
have to patch each, and every process would pay for a private copy of their pages.
"""

import re
import sys
from pathlib import Path


def constant_tables(header: str) -> str:
    """One table for each typedef, such as SCOPE_NAMES for pmix_scope_t."""
    parts = re.split(r"^typedef \w+ pmix_(\w+)_t;", header, flags=re.MULTILINE)
    tables = ""
    for family, text in zip(parts[1::2], parts[2::2]):
        names = re.findall(r"^#define (PMIX_\w+) ", text, flags=re.MULTILINE)
        rows = "".join(f'    {{{name}, "{name}"}}, \\\n' for name in names)
        tables += f"#define {family.upper()}_NAMES \\\n{rows}\n"
    return tables


def attribute_table(header: str) -> str:
    """Names and keys in turn, each with its NUL."""
    names = re.findall(r'^#define (PMIX_\w+)[\s\\]+"', header, flags=re.MULTILINE)
    rows = "".join(f'    "{name}\\0" {name} "\\0" \\\n' for name in names)
    return f"#define ATTRIBUTE_NAMES \\\n{rows}\n"


def attribute_types(header: str) -> str:
    """The data type of each of those, from the comment beside it."""
    irregular = {"CHAR": "STRING", "RANK": "PROC_RANK", "PERSISTENCE": "PERSIST", "VOID": "POINTER"}
    regular = "BOOL INT INT32 UINT16 UINT32 UINT64 SIZE FLOAT DOUBLE TIME PID STATUS PROC SCOPE"
    regular += " DATA_ARRAY DATA_RANGE BYTE_OBJECT ENVAR PROC_STATE LINK_STATE GEOMETRY"
    types = irregular | {name: name for name in regular.split()}
    comments = re.findall(
        r'^#define PMIX_\w+[\s\\]+"[^"]*"(?: */\* (?:pmix_)?(\w+))?', header, flags=re.MULTILINE
    )
    rows = "".join(
        f"    PMIX_{types.get(comment.removesuffix('_t').upper(), 'UNDEF')}, \\\n"
        for comment in comments
    )
    return f"#define ATTRIBUTE_TYPES \\\n{rows}\n"


def main() -> None:
    """Convert the files that the command line names."""
    *constants, attributes, output = map(Path, sys.argv[1:])
    tables = [constant_tables(path.read_text()) for path in constants]
    # A key's first name is the one reported, and this one shares its key with the Standard's.
    lines = attributes.read_text().splitlines(keepends=True)
    header = "".join(sorted(lines, key=lambda line: "PMIX_PROGRESS_THREAD_NAME" in line))
    output.write_text("".join(tables) + attribute_table(header) + attribute_types(header))


if __name__ == "__main__":
    main()
