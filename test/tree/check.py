#!/usr/bin/env python3
"""Check that the sources keep to their layers, that the docs' tables match the headers, that
their links lead somewhere, that each limit has a test, and that a tag has one meaning.

Usage: check.py layers|tools|limits|commands|tags|links
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
UNITS = {"KiB": 10, "MiB": 20, "GiB": 30, "s": 0, "": 0}


def find(pattern, path):
    found = re.findall(pattern, (ROOT / path).read_text(), re.MULTILINE)
    if not found:
        sys.exit(f"{path} has nothing that matches {pattern}")
    return found


def includes(folder):
    """Yields each source file of the folder, with each header of lib/ or tools/ that it includes."""
    for source in sorted((ROOT / folder).rglob("*.[ch]")):
        for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', source.read_text(), re.MULTILINE):
            places = [place / name for place in (source.parent, ROOT / "lib", ROOT / "tools")]
            for header in [place.resolve() for place in places if place.is_file()][:1]:
                yield source.relative_to(ROOT), header.relative_to(ROOT)


def layers():
    """The table in docs/architecture.md gives the order."""
    order = find(r"^\| `(\w+)` \|", "docs/architecture.md")
    allowed = {layer: set(order[: place + 1]) for place, layer in enumerate(order)}
    allowed["server"].discard("client")
    allowed["redirect"] = {"redirect"}
    for folder in (ROOT / "lib").iterdir():
        if folder.is_dir() and folder.name not in allowed:
            yield f"lib/{folder.name} is not among the layers of docs/architecture.md"
    for source, header in includes("lib"):
        if header.parts[0] != "lib" or header.parts[1] not in allowed.get(source.parts[1], ()):
            yield f"{source} includes {header}"


def tools():
    for folder in ("tools", "examples"):
        for source, header in includes(folder):
            if header.parts[0] not in (folder, "include"):
                yield f"{source} includes {header}"
        for build in (ROOT / folder).rglob("meson.build"):
            for name in re.findall(r"internal_dep|lib_headers|lib_objects", build.read_text()):
                yield f"{build.relative_to(ROOT)} uses {name}"


def differences(header, defined, page, listed):
    for name in sorted(defined.keys() | listed.keys()):
        if defined.get(name) != listed.get(name):
            yield f"{name} is {defined.get(name)} in {header}, and {listed.get(name)} in {page}"


def limits():
    header, page = "lib/base/limits.h", "docs/limits.md"
    defined = {}
    for name, text in find(r"^#define (LIMIT_\w+) (.*)", header):
        defined[name] = eval(re.sub(r"\(size_t\)|(?<=\d)U", "", text), {}, defined)
    listed = {
        name: int(number.replace(",", "")) << UNITS[unit]
        for name, number, unit in find(r"^\| `(LIMIT_\w+)` \| ([\d,]+) ?(\w*) \|", page)
    }
    yield from differences(header, defined, page, listed)
    tests = [path for folder in ("unit", "integration") for path in (ROOT / "test" / folder).rglob("*.c")]
    tested = {name for path in tests for name in re.findall(r"LIMIT_\w+", path.read_text())}
    for name in sorted(defined.keys() - tested):
        yield f"no test names {name}"


def commands():
    header, page = "lib/wire/commands.h", "docs/formats-wire.md"
    defined = dict(find(r"^ +CMD_(\w+) = (\d+),", header))
    listed = {name: number for number, name in find(r"^\| (\d+) \| `(\w+)` \|", page)}
    return differences(header, defined, page, listed)


def tags():
    """Structs, unions and enums share their tags. The library and each program define each once."""
    for folders in (["lib"], ["tools/pmixrun", "tools/common"], ["tools/pmixctl", "tools/common"]):
        sources = [path for folder in folders for path in sorted((ROOT / folder).rglob("*.[ch]"))]
        places = {}
        for source in sources:
            for tag in re.findall(r"\b(?:struct|union|enum) (\w+)\s*\{", source.read_text()):
                places.setdefault(tag, []).append(str(source.relative_to(ROOT)))
        for tag, paths in places.items():
            if len(paths) > 1:
                yield f"the tag {tag} is defined in {' and '.join(paths)}"


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links():
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for link in re.findall(r"\]\((?!https?:)(\S+?)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                yield f"{page.relative_to(ROOT)} links to {link}, which is not there"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (layers, tools, limits, commands, tags, links)}
    if len(sys.argv) != 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    sys.exit("\n".join(parts[sys.argv[1]]()) or None)
