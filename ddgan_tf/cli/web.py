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
    from ddgan_tf.web.page import EXAMPLES, LESSONS, create_page

    examples = []
    for example, model in zip(EXAMPLES, [source] * len(EXAMPLES) if source else route(EXAMPLES), strict=True):
        # Drawing twice loads and traces a model, so that the first click is quick.
        errors = [(model.layers or model).draw([example], [0]).error[0] for _ in range(2)]
        examples += [example] * (not any(errors))
    examples += LESSONS * (source is None or bool(source.layers))
    page = create_page(lambda caption, counters: source or route([caption], counters)[0], examples)
    host(page, values.host, values.port)
