#!/usr/bin/env python3
"""Check the table of docs/support.md against the Standard and what the library says it honours.

Usage: support.py PMIXCTL LIBRARY [--write]
"""

import difflib
import json
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent.parent / "docs" / "support.md"
HEADING = "| Chapter | Function | The library honours | The Standard also lists | Those are |\n"

# Where the attributes go that are not the library's. For any other function they are refused.
TO_HOST = """Fence Publish Lookup Unpublish Query_info Notify_event Spawn Connect Disconnect
    Allocation_request Job_control Session_control Log Group_construct Group_destruct Group_invite
    Group_join Fabric_register Get_credential Validate_credential Process_monitor"""
STORED = "server_register_nspace server_register_resources"


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def names(attributes):
    return ", ".join(f"`{name.removeprefix('PMIX_')}`" for name in attributes)


def row(chapter, function, honoured, listed):
    others = [name for name in listed if name not in honoured]
    short = function.removeprefix("PMIx_")
    fate = "the host's" if short in TO_HOST.split() else "refused"
    fate = "stored" if short in STORED.split() else fate
    cells = [chapter, f"`{function}`", names(honoured), names(others), fate if others else ""]
    return "| " + " | ".join(cells) + " |\n"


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

    text = HEADING + "|---|---|---|---|---|\n"
    for chapter, functions in chapters.items():
        plain = [name for name, listed in functions.items() if not listed and name not in honoured]
        rows = [name for name in functions if name not in plain]
        for name in rows:
            text += row(
                chapter if name == rows[0] else "", name, honoured.get(name, []), functions[name]
            )
        if plain:
            text += f"| {'' if rows else chapter} | {names(plain)} |  |  |  |\n"
    return text


def main():
    page = PAGE.read_text()
    wanted = page.partition(HEADING)[0] + table(*sys.argv[1:3])
    if sys.argv[3:] == ["--write"]:
        PAGE.write_text(wanted)
    elif page != wanted:
        sys.stderr.writelines(difflib.unified_diff(page.splitlines(True), wanted.splitlines(True)))
        sys.exit(f"docs/support.md is out of date: run {' '.join(sys.argv)} --write")


main()
