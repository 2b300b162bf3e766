"""Usage: ddgan web [--model=MODEL | --server=HOST:PORT]

Serves a page to type captions into. Without --model or --server, each caption picks a shipped model."""

from absl import flags

from ddgan_tf.cli.options import define_listen_flags, expect_arguments
from ddgan_tf.cli.sources import chosen_source, define_source_flags


def define_flags(values: flags.FlagValues) -> None:
    define_source_flags(values)
    define_listen_flags(values, 8000)


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    expect_arguments(arguments)
    source = chosen_source(values)
    from ddgan_tf.assembly.router import route
    from ddgan_tf.web.hosting import host
    from ddgan_tf.web.page import EXAMPLES, create_page

    if source is None:
        # Drawing each example twice loads and traces its model, so that the first click is quick.
        for example, model in zip(EXAMPLES * 2, route(EXAMPLES * 2), strict=True):
            model.draw([example], [0])
        page = create_page(lambda caption: route([caption])[0])
    else:
        errors = source.draw(EXAMPLES, [0] * len(EXAMPLES)).error
        page = create_page(lambda _: source, [text for text, error in zip(EXAMPLES, errors, strict=True) if not error])
    host(page, values.host, values.port)
