#!/usr/bin/env python3
"""Check the tables of docs/support.md against the Standard and what the library says it honours.

Usage: support.py PMIXCTL LIBRARY [--write]
"""

import difflib
import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent.parent / "docs" / "support.md"
HEADING = "## Chapters\n"
WIDTH = 100

# Where the attributes go that are not the library's. For any other function they are refused.
TO_HOST = """Fence Publish Lookup Unpublish Query_info Notify_event Spawn Connect Disconnect
    Allocation_request Job_control Session_control Log Group_construct Group_destruct Group_invite
    Group_join Fabric_register Get_credential Validate_credential Process_monitor"""
STORED = "server_register_nspace server_register_resources"


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def paragraph(text):
    return textwrap.fill(text, WIDTH, break_long_words=False) + "\n\n"


def names(items):
    return ", ".join(f"`{name}`" for name in items)


def fate(function):
    short = function.removeprefix("PMIx_")
    if short in STORED.split():
        return "stored"
    if short in TO_HOST.split():
        return "the host's"
    return "refused"


def section(function, honoured, listed):
    text = f"### {function}\n\n| Attribute | Is |\n|---|---|\n"
    for name in sorted({*honoured, *listed}):
        text += f"| `{name}` | {'honoured' if name in honoured else fate(function)} |\n"
    return text + "\n"


def chapter_text(chapter, functions, honoured):
    plain = [name for name, listed in functions.items() if not listed and name not in honoured]
    text = f"## {chapter}\n\n"
    if plain:
        text += paragraph(f"With no attributes: {names(plain)}.")
    for name, listed in functions.items():
        if name not in plain:
            text += section(name, honoured.get(name, []), listed)
    return text


def contents(chapters):
    text = HEADING + "\n"
    for chapter in chapters:
        anchor = re.sub(r"[^\w -]", "", chapter.lower()).replace(" ", "-")
        text += f"- [{chapter}](#{anchor})\n"
    return text + "\n"


def table(pmixctl, library):
    exported = set(re.findall(r"\bPMIx_\w+", run("nm", "-D", "--defined-only", library)))
    honoured = {}
    for fact in json.loads(run(pmixctl, "info", "--json"))["attributes"]:
        honoured.setdefault(fact["function"], []).append(fact["attribute"])
    chapters = {}
    for line in (HERE / "standard.tsv").read_text().splitlines():
        if not line.startswith("#"):
            chapter, function, *listed = line.split("\t")
            chapters.setdefault(chapter, {})[function] = listed[0].split() if listed else []
    standard = {function for functions in chapters.values() for function in functions}
    chapters["Beyond the Standard"] = {name: [] for name in honoured if name not in standard}
    missing = (standard | set(honoured)) - exported
    if missing:
        sys.exit(f"the library does not export {', '.join(sorted(missing))}")

    text = contents(chapters)
    for chapter, functions in chapters.items():
        text += chapter_text(chapter, functions, honoured)
    return text.rstrip() + "\n"


def main():
    page = PAGE.read_text()
    wanted = page.partition(HEADING)[0] + table(*sys.argv[1:3])
    if sys.argv[3:] == ["--write"]:
        PAGE.write_text(wanted)
    elif page != wanted:
        sys.stderr.writelines(difflib.unified_diff(page.splitlines(True), wanted.splitlines(True)))
        sys.exit(f"docs/support.md is out of date: run {' '.join(sys.argv)} --write")


main()
