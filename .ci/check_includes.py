"""Checks that includes point only downwards, and that the shell and Python use only gravel.h."""

import pathlib
import re
import sys
from collections.abc import Iterator

ROOT = pathlib.Path(__file__).resolve().parents[1]
LAYERS = ["base", "io", "value", "format", "storage", "cypher", "archive", "plan", "exec", "api"]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def faults(folder: str, allowed: list[str]) -> Iterator[str]:
    for path in sorted((ROOT / folder).rglob("*")):
        text = path.read_text(encoding="utf-8") if path.suffix in (".c", ".cpp", ".h") else ""
        for header in INCLUDE.findall(text):
            layer = header.partition("/")[0]
            if layer == ".." or (layer in LAYERS and layer not in allowed):
                yield f"{path.relative_to(ROOT)} may not include {header}"


def main() -> int:
    folders = sorted((ROOT / "src").iterdir())
    found = [f"src/{path.name} is not a layer" for path in folders if path.name not in LAYERS]
    for height, layer in enumerate(LAYERS, 1):
        found += faults(f"src/{layer}", LAYERS[:height])
    for client in ("cli", "examples", "include", "python"):
        found += faults(client, [])
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
