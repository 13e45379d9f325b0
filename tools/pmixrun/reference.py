#!/usr/bin/env python3
"""Write the manuals' lists of options from pmixrun's own table.

Usage: reference.py [--check] PMIXRUN

A list stands between a line with "BEGIN" and its name, and a line with "END". With --check nothing
is written, and a list that is out of date is an error.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAIN_GROUPS = [
    "For the program that follows",
    "Hosts and counts",
    "Placement",
    "Variables",
    "Output and input",
    "Running",
]
OTHER_GROUPS = {
    "Also obeyed": "Effect",
    "Other spellings": "Same as",
    "Accepted": "Why it changes nothing",
    "Refused": "Instead",
}
SETTING_GROUPS = {"variable": "Variable", "parameter": "MCA parameter"}
# Options, prefixes of lines, variables and keywords with a value.
CODE_WORDS = [r"--?[a-zA-Z][\w-]*", r"\w*\[\w\S*", r"\$?[A-Z]+_[A-Z_]+", r"[a-z]+="]
LAUNCHERS = {"4": "O4", "5": "O5", "M": "M", "I": "I", "S": "S"}


@dataclass
class Row:
    group: str
    names: str
    values: str
    launchers: str
    text: str


def read_rows(pmixrun: str) -> list[Row]:
    listing = subprocess.run([pmixrun, "--list-options"], check=True, capture_output=True, text=True)
    rows = [Row(*line.split("\t")) for line in listing.stdout.splitlines()]
    unknown = {row.group for row in rows} - {*MAIN_GROUPS, *OTHER_GROUPS, *SETTING_GROUPS}
    if unknown:
        sys.exit(f"reference.py has no place for the groups {sorted(unknown)}")
    return rows


def markdown_names(row: Row) -> str:
    names = row.names.split()
    names[-1] = f"{names[-1]} {row.values}".strip()
    return ", ".join(f"`{name}`" for name in names).replace("|", r"\|")


def markdown_text(row: Row) -> str:
    if row.group == "Other spellings":
        return f"`{row.text}`"
    return re.sub(rf"(?<!\S)({'|'.join(CODE_WORDS)})", r"`\1`", row.text)


def markdown_table(heading: list[str], cells: list[list[str]]) -> str:
    lines = ["| " + " | ".join(line) + " |" for line in [heading, *cells]]
    lines.insert(1, "|---" * len(heading) + "|")
    return "\n".join(lines) + "\n"


def manual_options(rows: list[Row]) -> str:
    tables = []
    for group in MAIN_GROUPS:
        cells = [[markdown_names(row), markdown_text(row)] for row in rows if row.group == group]
        tables.append(markdown_table([group, "Effect"], cells))
    return "\n".join(tables)


def switching_options(rows: list[Row]) -> str:
    sections = []
    for group, column in OTHER_GROUPS.items():
        cells = [
            [markdown_names(row), " ".join(LAUNCHERS[one] for one in row.launchers), markdown_text(row)]
            for row in rows
            if row.group == group
        ]
        sections.append(f"### {group}\n\n" + markdown_table(["Option", "From", column], cells))
    return "\n".join(sections)


def switching_settings(rows: list[Row]) -> str:
    tables = []
    for group, column in SETTING_GROUPS.items():
        settings: dict[str, list[str]] = {}
        for row in rows:
            if row.group == group:
                settings.setdefault(row.text, []).append(f"`{row.names}={row.values}`")
        cells = [[", ".join(names), f"`{option}`"] for option, names in settings.items()]
        tables.append(markdown_table([column, "Same as"], cells))
    return "\n".join(tables)


def roff(text: str) -> str:
    return text.replace("-", r"\-")


def man_options(rows: list[Row]) -> str:
    lines = []
    for group in [*MAIN_GROUPS, *OTHER_GROUPS]:
        lines.append(f".SS {group}")
        for row in rows:
            if row.group == group:
                names = ", ".join(rf"\fB{roff(name)}\fP" for name in row.names.split())
                values = rf" \fI{roff(row.values)}\fP" if row.values else ""
                lines += [".TP", names + values, roff(row.text)]
    return "\n".join(lines) + "\n"


def man_variables(rows: list[Row]) -> str:
    lines = []
    for row in rows:
        if row.group == "variable":
            lines += [".TP", f".B {row.names}", roff(row.text)]
    return "\n".join(lines) + "\n"


LISTS = [
    ("docs/pmixrun.md", "options", manual_options),
    ("docs/switching.md", "options", switching_options),
    ("docs/switching.md", "settings", switching_settings),
    ("tools/pmixrun/pmixrun.1", "options", man_options),
    ("tools/pmixrun/pmixrun.1", "variables", man_variables),
]


def main(arguments: list[str]) -> None:
    check = arguments[:1] == ["--check"]
    if len(arguments) != (2 if check else 1):
        sys.exit(__doc__)
    rows = read_rows(arguments[-1])
    for file, name, write_list in LISTS:
        page = (ROOT / file).read_text()
        found = re.search(rf"^[^\n]* BEGIN {name}\b[^\n]*\n(.*?)^[^\n]* END\b", page, re.MULTILINE | re.DOTALL)
        if not found:
            sys.exit(f"{file} has no list of {name}")
        fresh = page[: found.start(1)] + write_list(rows) + page[found.end(1) :]
        if fresh == page:
            continue
        if check:
            sys.exit(f"the {name} in {file} are not those of cli/table.c: run ninja pmixrun-reference")
        (ROOT / file).write_text(fresh)


if __name__ == "__main__":
    main(sys.argv[1:])
