"""Usage: ddgan lesson "TOPIC" --out=lesson.mp4 (or .gif; .pdf for a worksheet; or a folder, for one clip each)
       ddgan lesson --captions_file=FILE --out=...

Topics: number bonds to 10, doubles, halves, the 3 times table, adding within 20, taking away within 10,
counting to 10, counting in 5s. Prints the questions, with their answers."""

from absl import flags

from ddgan_tf.cli.captions import read_captions
from ddgan_tf.cli.drawing import define_drawing_flags, draw, name_lines, write_folder
from ddgan_tf.cli.options import define, read_settings, required_path
from ddgan_tf.cli.sources import chosen_source, load_and_say
from ddgan_tf.digits.board.settings import BoardSettings
from ddgan_tf.errors import RefusedCaption, UserError
from ddgan_tf.files import atomic_file
from ddgan_tf.inference.source import consecutive_seeds
from ddgan_tf.media.presentation import Presentation

MOST_QUESTIONS = 200


def define_flags(values: flags.FlagValues) -> None:
    define(values, "out", "", "the .mp4, .gif or .pdf to write, or a new folder")
    define(values, "seed", 0, "another seed gives another hand, and other questions where there is a choice")
    define_drawing_flags(values, "mp4")


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    captions, out = read_captions(values, arguments), required_path(values, "out")
    style, board = read_settings(values, Presentation), read_settings(values, BoardSettings)
    (seed,), suffix = consecutive_seeds(values.seed, 1), out.suffix.lower().removeprefix(".")
    if suffix not in ("mp4", "gif", "pdf", "") and not out.is_dir():
        raise UserError(f"--out={out} must end in .mp4, .gif or .pdf, or name a folder.")
    if len(captions.texts) > MOST_QUESTIONS:
        raise UserError(f"{captions.file} has over {MOST_QUESTIONS} questions. Split it into several lessons.")
    source = chosen_source(values) or load_and_say("math")
    if not source.layers:
        raise UserError("A lesson needs the classroom model. Leave --model out, or serve an export of `math`.")
    from ddgan_tf.assembly.films import Films
    from ddgan_tf.digits.captions.topics import TOPICS, questions_for

    texts = captions.texts if captions.file else questions_for(captions.texts[0], seed, board.counters)
    if not texts:
        raise UserError(f"That is not a topic. Try one like these: {', '.join(TOPICS)}; or give --captions_file.")
    try:
        clips = list(draw([source] * len(texts), texts, [seed] * len(texts), board.counters))  # All in one hand.
    except RefusedCaption as refusal:
        raise name_lines(refusal, captions) from None
    if suffix in ("mp4", "gif", "pdf"):
        with atomic_file(out) as partial:
            partial.write_bytes(Films(style, board).of([drawn for _, drawn in clips], suffix))
    else:
        write_folder(out, clips, range(1, len(texts) + 1), Films(style, board), values.format)
    print("\n".join(drawn.understood for _, drawn in clips))
