"""Fails if an import in src/ points up the layers of docs/architecture.md, or if files import each other in a cycle.

A name is followed through re-exports to the file that defines it. A folder's mod.rs may define what its files build
on, so no import of it from within counts towards a cycle.
"""

import graphlib
import pathlib
import re
import sys
from collections.abc import Iterator

SOURCE = pathlib.Path(__file__).resolve().parents[1] / "src"
# Each may import from itself and from those after it.
LAYERS = [
    {"main", "cli"},
    {"viewer"},
    {"builtin", "scene"},
    {"resample"},
    {"formats"},
    {"render"},
    {"cage"},
    {"volume"},
    {"mesh"},
    {"options"},
    {"bounds", "bytes", "color", "error", "morton", "outline"},
]

Module = tuple[str, ...]


def module_of(file: pathlib.Path) -> Module:
    return tuple(part for part in file.relative_to(SOURCE).with_suffix("").parts if part not in ("mod", "lib"))


def code_of(file: pathlib.Path) -> str:
    """Without comments and unit tests."""
    return re.sub(r"//.*", "", file.read_text().split("#[cfg(test)]\nmod tests {")[0])


def expanded(tree: str) -> Iterator[Module]:
    """The paths in a tree such as `a::{b, c::{d, e}}`."""
    if group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        items = [group[1] + item.strip() for item in group[2].split(",") if item.strip()]
        yield from expanded(tree[: group.start()] + ",".join(items) + tree[group.end() :])
    else:
        yield from (tuple(path.split()[0].split("::")) for path in tree.split(",") if path.strip())


FILES = {module_of(file): file for file in SOURCE.rglob("*.rs") if file.name != "tests.rs"}
CODE = {module: code_of(file) for module, file in FILES.items()}


def used(module: Module) -> Iterator[Module]:
    for tree in re.findall(r"\buse ([^;]+);", CODE[module]):
        yield from expanded(tree)


def definer(module: Module, path: Module) -> Module | None:
    """The file that defines what a path names in a module. None if it lies in another crate."""
    first, rest = path[0], path[1:]
    starts = {"crate": (), "shellvox": (), "super": module[:-1], "self": module}
    if first not in starts and (*module, first) not in FILES:
        return None
    found = starts.get(first, (*module, first))
    while rest and (rest[0] == "super" or (*found, rest[0]) in FILES):
        found, rest = found[:-1] if rest[0] == "super" else (*found, rest[0]), rest[1:]
    origins = (other for other in used(found) if rest and other[-1] == rest[0] and (found, other) != (module, path))
    return next((definer(found, other) for other in origins), found)


def imports(module: Module) -> set[Module]:
    inline = (tuple(path.split("::")) for path in re.findall(r"\b(?:crate|super)(?:::\w+)+", CODE[module]))
    found = {definer(module, path) for path in [*used(module), *inline]}
    return {other for other in found if other and other != module}


def faults() -> Iterator[str]:
    depth = {name: number for number, names in enumerate(LAYERS) for name in names}
    graph = {module: imports(module) for module in FILES if module}
    for module, others in graph.items():
        for other in others:
            if depth[other[0]] < depth[module[0]]:
                yield f"{FILES[module]} imports {FILES[other]}, which lies above it"
    folders = {module for module, file in FILES.items() if file.name == "mod.rs"}
    between = {module: others - folders for module, others in graph.items() if module not in folders}
    while True:
        try:
            return graphlib.TopologicalSorter(between).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            yield "a cycle: " + " <- ".join("/".join(module) for module in cycle)
            between[cycle[1]].remove(cycle[0])


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
