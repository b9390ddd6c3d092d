"""The frame around the commands: finding one, showing progress, and reporting a refusal."""

import argparse
import os
import shutil
import sys
from importlib import import_module
from time import monotonic
from typing import NoReturn

from layerloom.errors import Refusal
from layerloom.progress import Progress

COMMANDS = {
    "inspect": "describe a data file and check it for pitfalls",
    "train": "train a network on some data, and save it as a project",
    "resume": "finish a run that Ctrl-C or a crash cut short",
    "evaluate": "score a project on its test rows, or on other data",
    "predict": "write a project's answers for new data as CSV",
    "export": "write a project's weights, ONNX model or source code",
    "download": "fetch MNIST or Fashion-MNIST, and print where it lies",
}
"""Each is a module here with `add_arguments(parser)` and `run(arguments)`."""

REFUSED, MISUSED, INTERRUPTED = 1, 2, 130
SECONDS_BETWEEN_LOG_LINES = 5


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(MISUSED, f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.\n")


def main(words: list[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = sys.argv[1:] if words is None else words
    if words and words[0] not in COMMANDS and not words[0].startswith("-"):
        say(f"There is no command or file called {words[0]}. See `layerloom --help`.")
        return MISUSED
    try:
        arguments = _parser(words[:1]).parse_args(words)
        import_module(f"layerloom.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except SystemExit as request:
        return int(request.code or 0)
    except Refusal as refusal:
        say(str(refusal))
        return REFUSED
    except KeyboardInterrupt as interruption:
        say(str(interruption) or "Stopped.")
        return INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, has all it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except MemoryError:
        say("There is not enough memory. Close other programs, or use less data.")
        return REFUSED
    finally:
        _wipe_progress()
    return 0


def _parser(chosen: list[str]) -> Parser:
    """Only the chosen command is imported, so the others cost no time."""
    parser = Parser(
        prog="layerloom",
        usage="layerloom [FILE]\n       layerloom COMMAND ...",
        description="With no command, open the window, on a project or a data file if given.",
    )
    if chosen == ["--version"]:
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=version("layerloom"))
    else:
        parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", prog="layerloom", required=True
    )
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{name}: {purpose}.")
        if [name] == chosen:
            import_module(f"layerloom.cli.{name}").add_arguments(command)
    return parser


def say(message: str) -> None:
    """Tell the user something, on standard error."""
    _wipe_progress()
    print(message, file=sys.stderr, flush=True)


def terminal_progress() -> Progress:
    """One line that is rewritten on a terminal, and a line now and then in a log."""
    live = sys.stderr.isatty()
    interval = 0.1 if live else SECONDS_BETWEEN_LOG_LINES
    shown_at = monotonic()

    def report(fraction: float, doing: str) -> None:
        nonlocal shown_at
        if monotonic() - shown_at < interval:
            return
        shown_at, line = monotonic(), f"{fraction:4.0%} {doing}"
        if live:
            width = shutil.get_terminal_size().columns - 1
            print(line[:width].ljust(width), end="\r", file=sys.stderr, flush=True)
        else:
            say(line)

    return report


def _wipe_progress() -> None:
    if sys.stderr.isatty():
        print(" " * (shutil.get_terminal_size().columns - 1), end="\r", file=sys.stderr, flush=True)
