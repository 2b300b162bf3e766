"""Find the command, parse its flags, and turn a user's mistake into a plain message."""

import difflib
import importlib
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from absl import flags

from ddgan_tf.errors import UserError

# A command's module is named after it. Its docstring is its usage, and it has
# `define_flags(values)` and `run(values, arguments)`, and may have `rewrite_arguments(argv)`.
COMMANDS = {
    "generate": "Turn a caption into a clip",
    "lesson": "Turn a topic into a video or a worksheet",
    "explain": "Show how a caption is understood",
    "web": "Open a page to type captions into",
    "train": "Train a model, or resume its run",
    "dataset make": "Write a data set of digits or sums",
    "dataset import": "Turn your own clips and captions into a data set",
    "evaluate": "Score a model",
    "gam": "Compare two runs by swapping their critics",
    "study": "Run a blind rating study in the browser",
    "export": "Write a SavedModel for TF-Serving",
    "serve": "Serve an export over gRPC",
    "fit": "Retrain one of the frozen networks that read clips",
}
_HELP_FLAGS = {"-h", "--help", "--helpfull", "--helpshort"}


def main(argv: Sequence[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may have no × or ÷.
    sys.exit(run(sys.argv[1:] if argv is None else argv))


def run(argv: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        _dispatch(list(argv))
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _dispatch(argv: list[str]) -> None:
    name = next((name for name in COMMANDS if argv[: len(name.split())] == name.split()), None)
    if name is None:
        if argv and not _HELP_FLAGS.intersection(argv):
            raise UserError(f"unknown command {argv[0]!r}. The commands are: {', '.join(COMMANDS)}.")
        listing = "\n".join(f"  {name:16}{summary}" for name, summary in COMMANDS.items())
        print(f"Usage: ddgan COMMAND [flags]\n\n{listing}\n\n`ddgan COMMAND --help` lists a command's flags.")
        return

    command = importlib.import_module(f"ddgan_tf.cli.{name.replace(' ', '_')}")
    values = flags.FlagValues()
    command.define_flags(values)
    if _HELP_FLAGS.intersection(argv):
        print(f"{command.__doc__}\n")
        for flag in (values[name] for name in values if name != "flagfile_name"):
            default = "" if flag.default in (None, "", []) else f" (default: {flag.default_as_str})"
            print(f"  --{flag.name}: {flag.help}{default}")
        print("  --flagfile: read more flags from this file, one a line")
        return
    arguments = getattr(command, "rewrite_arguments", list)(argv[len(name.split()) :])
    command.run(values, parse_flags(values, arguments))


def parse_flags(values: flags.FlagValues, argv: Sequence[str]) -> list[str]:
    """Set `values` from `argv`, and return the arguments that are not flags."""
    try:
        return values(["ddgan", *argv])[1:]
    except flags.UnrecognizedFlagError as error:
        close = difflib.get_close_matches(error.flagname, list(values), n=1)
        fix = f"Did you mean --{close[0]}?" if close else "--help lists the flags."
        raise UserError(f"unknown flag --{error.flagname}. {fix}") from error
    except (flags.Error, UnicodeDecodeError) as error:
        raise UserError(str(error).removeprefix("ERROR:: ")) from error
