"""harvest-hil init"""

from __future__ import annotations

import shlex
from importlib.resources import files
from pathlib import Path

import click

from harvest_hil.errors import InputError

SCHEMA = "scenario.schema.json"


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Write example scenarios, bench files, a controller and a test into DIR."""
    from harvest_hil.harness.schema import schema_text

    package = Path(__file__).parents[1]
    sources = {
        "scenarios": Path(str(files("harvest_scenarios").joinpath("harvest"))).parent,
        "benches": package / "harness/harvest/benches",
        ".": package / "cli/starter",
    }
    contents = {
        folder / target / file.relative_to(source): file.read_bytes()
        for target, source in sources.items()
        for file in sorted(source.rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts
    }
    contents[folder / SCHEMA] = schema_text().encode()
    for path in contents:
        if path.suffix == ".yaml" and path.is_relative_to(folder / "scenarios"):
            contents[path] = _editor_line(len(path.relative_to(folder).parents) - 1) + contents[path]
    for path, content in contents.items():
        if path.is_symlink() or (path.exists() and path.read_bytes() != content):
            raise InputError(f"{path} exists and differs from the example; nothing was written")
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    click.echo(f"Wrote {len(contents)} files. Next: harvest-hil run {shlex.quote(str(folder / 'scenarios'))}")


def _editor_line(depth: int) -> bytes:
    """Editors that use the YAML language server then complete and check the file's keys."""
    return f"# yaml-language-server: $schema={'../' * depth}{SCHEMA}\n".encode()
