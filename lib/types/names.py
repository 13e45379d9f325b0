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


def main() -> None:
    """Convert the files that the command line names."""
    *constants, attributes, output = map(Path, sys.argv[1:])
    tables = [constant_tables(path.read_text()) for path in constants]
    output.write_text("".join(tables) + attribute_table(attributes.read_text()))


if __name__ == "__main__":
    main()
