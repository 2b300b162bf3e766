"""Usage: ddgan evaluate --model=MODEL, or ddgan evaluate --clips=DIR

Prints each figure beside its controls."""

import json
from pathlib import Path

from absl import flags

from ddgan_tf.cli.options import define, define_settings, expect_arguments, read_settings
from ddgan_tf.errors import UserError
from ddgan_tf.evaluation.settings import EvaluationSettings
from ddgan_tf.files import atomic_file
from ddgan_tf.inference.catalog import find_model
from ddgan_tf.runtime import start_tensorflow


def define_flags(values: flags.FlagValues) -> None:
    define(values, "model", "", "a shipped model's name or a run folder")
    define(values, "clips", "", "a folder of captioned clips, in any form that `dataset import` reads")
    define(values, "json", False, "print JSON in place of the table")
    define(values, "report", "", "also write an HTML report to this file")
    define_settings(values, EvaluationSettings)


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    expect_arguments(arguments)
    settings = read_settings(values, EvaluationSettings)
    if bool(values.model) == bool(values.clips):
        raise UserError("Give either --model=MODEL or --clips=DIR.")
    if values.report and not values.report.endswith(".html"):
        raise UserError(f"--report={values.report} must end in .html.")
    subject = find_model(values.model) if values.model else Path(values.clips).expanduser()
    start_tensorflow()
    from ddgan_tf.assembly.evaluation import evaluate_clips, evaluate_model
    from ddgan_tf.evaluation import report

    evaluation = (evaluate_model if values.model else evaluate_clips)(subject, settings)
    figures = evaluation.figures
    print(json.dumps(figures, indent=2, ensure_ascii=False) if values.json else report.as_text(figures))
    if values.report:
        with atomic_file(Path(values.report).expanduser()) as partial:
            partial.write_text(report.as_html(values.model or values.clips, evaluation), encoding="utf-8")
