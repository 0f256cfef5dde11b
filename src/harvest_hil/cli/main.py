"""The command group, and the one place where errors become messages and exit codes."""

import importlib
import sys

import click

from harvest_hil.errors import InputError, RunError
from harvest_hil.outputs import sealing

# Each is a module here with a click command of the same name. Heavy imports go inside the command.
COMMANDS = [
    "run",
    "init",
    "schema",
    "compare",
    "sweep",
    "falsify",
    "replay",
    "calibrate",
    "judge",
    "device",
    "serve",
    "doctor",
    "measure",
    "render",
    "train",
    "score",
]


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(importlib.import_module(f"harvest_hil.cli.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> None:
        try:
            with sealing():
                super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            _leave(f"Error: {error}", 2)
        except RunError as error:
            _leave(f"Error: {error}", 3)
        except KeyboardInterrupt:
            _leave("Interrupted.", 130)


def _leave(message: str, code: int) -> None:
    click.echo(message, err=True)
    sys.exit(code)


@click.group(cls=Commands)
@click.version_option(package_name="harvest-hil")
def main() -> None:
    """Test farm-machine vision and control against a simulated field, or against real devices.

    Exit codes: 0 all passed, 1 a requirement failed, 2 bad input, 3 a run or bench broke, 130 interrupted.
    """
