"""Finds the command, and turns every way of ending into the documented exit status."""

import gc
import importlib
import io
import pkgutil
import signal
import sys
import traceback

import click

from grader import __version__
from grader.commands.cli import subcommands as commands
from grader.core.errors import GraderError, InputError
from grader.core.values.text import printable

FAILED, BAD_INPUT, NOT_GRADED, INTERRUPTED = 1, 2, 3, 130


class _Commands(click.Group):
    """Imports only the command that is asked for, which keeps start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{commands.__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            status = super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            status = _report("Interrupted.", INTERRUPTED)
        except InputError as error:
            status = _report(f"Error: {error}", BAD_INPUT)
        except (GraderError, OSError) as error:
            status = _report(f"Error: {error}", NOT_GRADED)
        except Exception:
            # Python's own status would be 1, which means that the student's work failed.
            status = _report(f"{traceback.format_exc()}This is a fault in grader.", NOT_GRADED)
        ctx.exit(status or 0)


def _report(message: str, status: int) -> int:
    click.echo(printable(message), err=True)
    return status


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="grader")
def cli() -> None:
    """Marks programming assignments against a reference, in a sandbox."""


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Modules and results pile up and are never garbage, so looking through them often is a waste.
    gc.set_threshold(50_000)
    try:
        cli(prog_name="grader")
    finally:
        gc.freeze()  # Or else Python would search every result for cycles on its way out.
