"""Usage: ddgan study --models=A,B     start a blind rating study, with real clips mixed in
ddgan study                  carry it on
ddgan study --results        print its means; add --csv=FILE for every rating"""

from absl import flags

from ddgan_tf.cli.options import define, define_listen_flags, expect_arguments, required_path
from ddgan_tf.cli.sources import load_and_say
from ddgan_tf.errors import UserError
from ddgan_tf.files import atomic_file
from ddgan_tf.web.ratings import Study


def define_flags(values: flags.FlagValues) -> None:
    define(values, "study", "study.sqlite", "the file that holds the clips and ratings")
    define(values, "models", (), "the models of a new study, separated by commas")
    define(values, "clips", 40, "clips from each model, and from each data set", lower_bound=1)
    define(values, "data_dir", "", "the real clips, for models of an imported data set")
    define(values, "results", False, "print means with 95% confidence intervals")
    define(values, "csv", "", "write every rating to this new file")
    define_listen_flags(values, 8001)


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    expect_arguments(arguments)
    path = required_path(values, "study")
    if values.models and not path.exists():
        samplers = {name: load_and_say(name) for name in values.models}
        from ddgan_tf.assembly.study_clips import study_clips

        Study.create(path, study_clips(samplers, values.clips, values.data_dir))
    study = Study(path)
    if not set(values.models) <= study.sources:
        raise UserError(f"{path} is a study of other models. Choose another --study for a new one.")
    if values.csv:
        out = required_path(values, "csv")
        if out.exists():
            raise UserError(f"{out} already exists. Choose another --csv.")
        # The byte order mark tells Excel that the file is UTF-8.
        with atomic_file(out) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
            study.export(file)
    if values.results:
        lines = [
            f"{source:24} {criterion:10} {mean:5.2f} ± {'?' if margin is None else f'{margin:.2f}'}"
            f"  (raters: {raters}, ratings: {ratings})"
            for source, criterion, raters, mean, margin, ratings in study.means()
        ]
        heading = (
            "From 1 to 10. Each is the mean of the raters' own means, so every rater counts alike, ± its 95% interval."
        )
        print("\n".join([heading, *lines]) if lines else "No ratings yet.")
    if not values.results and not values.csv:
        from ddgan_tf.web.hosting import host
        from ddgan_tf.web.study import create_study_page

        host(create_study_page(study), values.host, values.port)
