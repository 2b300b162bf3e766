"""What commands share: flags made from settings, and argument checks."""

from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar, get_args

from absl import flags

from ddgan_tf.errors import UserError
from ddgan_tf.settings import Settings

S = TypeVar("S", bound=Settings)

_DEFINERS: dict[type, Any] = {
    bool: flags.DEFINE_bool,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
    tuple: flags.DEFINE_list,
}


def define(values: flags.FlagValues, name: str, default: Any, description: str, **bounds: float) -> None:
    """A flag of its default's type. `bounds` are absl's `lower_bound` and `upper_bound`."""
    shown = list(map(str, default)) if isinstance(default, tuple) else default
    _DEFINERS[type(default)](name, shown, description, flag_values=values, module_name=__name__, **bounds)


def define_settings(values: flags.FlagValues, group: type[Settings]) -> None:
    for entry in fields(group):
        choices = "|".join(map(str, entry.metadata["choices"]))
        define(values, entry.name, entry.default, (f"<{choices}> " if choices else "") + entry.metadata["help"])


def read_settings(values: flags.FlagValues, group: type[S]) -> S:
    settings = {}
    for entry in fields(group):
        value = getattr(values, entry.name)
        if isinstance(entry.default, tuple):
            try:
                value = tuple(map(get_args(entry.type)[0], value))
            except ValueError as error:
                raise UserError(f"--{entry.name} takes numbers separated by commas ({error}).") from error
        settings[entry.name] = value
    return group(**settings)


def define_listen_flags(values: flags.FlagValues, port: int) -> None:
    define(values, "host", "127.0.0.1", "the address to listen on; 0.0.0.0 opens it to the network")
    define(values, "port", port, "the port to listen on; 0 for any free one", lower_bound=0, upper_bound=65535)


def required_path(values: flags.FlagValues, name: str) -> Path:
    if not values[name].value:
        raise UserError(f"--{name} is needed: {values[name].help}.")
    return Path(getattr(values, name)).expanduser()


def expect_arguments(arguments: list[str], *names: str) -> list[str]:
    if len(arguments) < len(names):
        raise UserError(f"{names[len(arguments)]} is missing. --help shows the usage.")
    if len(arguments) > len(names):
        raise UserError(f"unexpected argument {arguments[len(names)]!r}. Flags look like --name=value.")
    return arguments
