"""The `pas2` command. A subcommand is imported when it is called, so that `--help` is quick."""

import os
import sys
from contextlib import suppress
from importlib import import_module

import click

from pas2 import __version__

from .text import note

#: Each command's `module:function`, and its line in `pas2 --help`.
_COMMANDS = {
    "check": ("check:check", "Check one question."),
    "batch": ("batch:batch", "Check a file of questions. The same command resumes it."),
    "report": ("report:report", "Turn a batch's output into one HTML page."),
    "compare": ("compare:compare", "Say whether a batch's output is worse than an earlier one."),
    "up": ("up:up", "Run Redis, workers, Flower and the HTTP API on this machine."),
    "worker": ("worker:worker", "Run a worker."),
    "serve": ("serve:serve", "Run the HTTP API."),
    "flower": ("worker:flower", "Run Flower, which shows the workers and their tasks."),
    "status": ("status:status", "Show workers, backlog, quota use, pauses and failures."),
    "doctor": ("doctor:doctor", "Look for faults in Redis, workers, keys and models."),
    "jobs": ("jobs:jobs", "List, show, cancel, retry or delete jobs."),
    "projects": ("projects:projects", "Give teams their own tokens, limits and history."),
    "pause": ("status:pause", "Hold a lane's jobs."),
    "resume": ("status:resume", "Let a lane's jobs run again."),
    "eval": ("evaluate:evaluate", "Measure a judge on labelled rows or gold answers."),
    "train": ("train:train", "Train the judge nli further on your own labels."),
    "calibrate": ("evaluate:calibrate", "Fit probabilities and a threshold to your labels."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name][0].split(":")
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in _COMMANDS.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pas2")
def pas2() -> None:
    """Detect hallucinations: ask a question in several wordings, and compare the answers.

    Exit status: 0 when done, whatever the verdict; 1 when something could not be checked; 2 for
    bad usage, input or settings; 3 when a gate such as --fail-above has failed.
    """
    from pas2_core.errors import SettingsError
    from pas2_core.settings import Settings
    from pas2_core.settings.unknown import unknown_variables

    with suppress(SettingsError):  # A command that needs the settings says what is wrong.
        for warning in unknown_variables(Settings.load()):
            note(f"pas2: {warning}")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # A terminal may not know every script.
    try:
        sys.exit(pas2.main(prog_name="pas2", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        hint = f" See `{error.ctx.command_path} --help`." if error.ctx else ""
        _fail(error.format_message() + hint, 2)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        from pas2_core.errors import PAS2Error

        if not isinstance(error, PAS2Error):
            raise
        _fail(str(error), 2)


def _fail(message: str, status: int) -> None:
    note(f"pas2: {message}")
    sys.exit(status)
