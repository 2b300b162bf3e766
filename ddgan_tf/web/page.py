"""The page where a caption or a topic is typed. Its address holds all the choices, so a clip can be bookmarked."""

import io
from collections.abc import Callable, Sequence
from functools import lru_cache

import flask

from ddgan_tf.assembly.films import Drawn, Films
from ddgan_tf.digits.board.settings import BoardSettings
from ddgan_tf.digits.captions.topics import questions_for
from ddgan_tf.errors import RefusedCaption, UserError
from ddgan_tf.inference.source import ClipSource, consecutive_seeds
from ddgan_tf.media.encoding import FORMATS
from ddgan_tf.media.presentation import Presentation, file_stem
from ddgan_tf.serving.client import ServerError
from ddgan_tf.web.hosting import new_app

EXAMPLES = (
    "3 + 4",
    "3 + ? = 7",
    "What’s twelve take away five?",
    "count by 2s to 10",
    "9 × 9, answer bouncing up and down",
    "digit 7 going left and right",
    "a 2 going up and down while a 5 goes right and left",
    "1, 2 and 3 go up and down",
)
LESSONS = "number bonds to 10", "the 3 times table", "doubles"
HEIGHT = 1080


def create_page(source_for: Callable[[str, bool], ClipSource], examples: Sequence[str]) -> flask.Flask:
    """`source_for` takes a caption, and whether it is to have counters."""
    app = new_app()

    # The page, its player and its downloads all ask for the same clips.
    @lru_cache(maxsize=32)
    def draw(typed: str, seed: int, counters: bool) -> list[Drawn]:
        """A caption's clip, or a topic's."""
        seeds = list(consecutive_seeds(seed, 1))
        try:
            source = source_for(typed, counters)
            return [Drawn(*next((source.layers or source).clips([typed], seeds)), bool(source.layers))]
        except RefusedCaption:
            questions = questions_for(typed, seed, counters)
            if not questions or not (layers := source_for(questions[0], counters).layers):
                raise
        return [Drawn(*clip, True) for clip in layers.clips(questions, seeds * len(questions))]

    @lru_cache(maxsize=32)
    def film(typed: str, seed: int, counters: bool, is_white: bool, file_format: str, place: int | None) -> bytes:
        """With a `place`, only that question, for the player."""
        drawn = draw(typed, seed, counters)
        if file_format not in _formats(drawn) or place not in (None, *range(len(drawn))):
            flask.abort(404)
        # A strip of eight such frames would be too wide to use, and a small clip gains nothing in the player.
        height = HEIGHT if drawn[0].is_board or (file_format != "png" and place is None) else -1
        films = Films(Presentation(height, dark_on_white=is_white), BoardSettings(counters=counters))
        return films.of(drawn, file_format) if place is None else films.for_player(drawn[place])

    def asked() -> tuple[str, int, bool]:
        arguments = flask.request.args
        return arguments.get("caption", ""), arguments.get("seed", 0, int), "counters" in arguments

    def describe() -> tuple[dict[str, object], int]:
        try:
            drawn = draw(*asked())
        except RefusedCaption as refusal:
            return {"problem": refusal.reason.partition(": ")[2]}, 200
        except UserError as error:
            return {"problem": str(error)}, 503 if isinstance(error, ServerError) else 200
        return {
            "questions": [each.title for each in drawn],
            "is_board": drawn[0].is_board,
            "lacks_counters": asked()[2] and not all(each.has_counters for each in drawn),
            "formats": _formats(drawn),
        }, 200

    @app.get("/")
    def page() -> tuple[str, int]:
        clip, status = describe() if "caption" in flask.request.args else ({}, 200)
        return flask.render_template("page.html", clip=clip, examples=examples), status

    @app.get("/clip.json")
    def description() -> tuple[dict[str, object], int]:
        return describe()

    @app.get(f"/clip.<any({','.join(FORMATS)},pdf):file_format>")
    def clip(file_format: str) -> flask.Response:
        arguments = flask.request.args
        try:
            content = film(*asked(), "white" in arguments, file_format, arguments.get("question", None, int))
            first, *others = draw(*asked())
        except UserError as error:
            return flask.Response(str(error), 400, mimetype="text/plain")
        name = file_stem(asked()[0].lower()) if others else first.stem
        return flask.send_file(io.BytesIO(content), download_name=f"{name}.{file_format}")

    return app


def _formats(drawn: list[Drawn]) -> list[str]:
    return ["mp4", "pdf"] if len(drawn) > 1 else ["mp4", "gif", "png"]
