"""Usage: ddgan serve --export_dir=BASE

Starts tensorflow_model_server if it is on PATH, and otherwise a small server for development."""

import asyncio
import shutil
import signal
import sys

from absl import flags

from ddgan_tf.cli.options import define, define_listen_flags, expect_arguments, required_path
from ddgan_tf.errors import UserError
from ddgan_tf.runtime import start_tensorflow
from ddgan_tf.serving import stock
from ddgan_tf.serving.layout import DEFAULT_NAME, versions, with_port


def define_flags(values: flags.FlagValues) -> None:
    define(values, "export_dir", "", "the folder that `ddgan export` wrote versions into")
    define(values, "model_name", DEFAULT_NAME, "the name that clients ask for")
    define_listen_flags(values, 8500)


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    expect_arguments(arguments)
    base = required_path(values, "export_dir")
    if not versions(base):
        raise UserError(f"{base} holds no version folder. Write one with `ddgan export --export_dir={base}`.")
    folder = base / str(versions(base)[-1])

    def announce(port: int) -> None:
        print(f"Serving {folder} as {values.model_name} at {with_port(values.host, port)}", flush=True)

    if shutil.which(stock.BINARY):
        asyncio.run(stock.serve(base, values.model_name, values.host, values.port, announce))
        return

    start_tensorflow()
    from ddgan_tf.serving.embedded import start

    server, port = start(folder, values.model_name, with_port(values.host, values.port))
    print(f"{stock.BINARY} is not on PATH, so this is the embedded server, for development.", file=sys.stderr)
    signal.signal(signal.SIGTERM, lambda *_: server.stop(grace=5))
    announce(port)
    server.wait_for_termination()
