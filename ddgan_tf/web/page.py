"""The page where a caption is typed. Its address holds the caption and seed, so a clip can be bookmarked."""

import io
from collections.abc import Callable, Sequence
from functools import lru_cache

import flask
import numpy as np

from ddgan_tf.errors import RefusedCaption, UserError
from ddgan_tf.inference.source import ClipSource, consecutive_seeds
from ddgan_tf.media.presentation import FORMATS, Presentation, file_stem, present
from ddgan_tf.web.hosting import new_app

EXAMPLES = (
    "3 + 4",
    "What’s twelve take away five?",
    "9 × 9, answer bouncing up and down",
    "digit 7 going left and right",
    "a 2 going up and down while a 5 goes right and left",
)


def create_page(source_for: Callable[[str], ClipSource], examples: Sequence[str] = EXAMPLES) -> flask.Flask:
    app = new_app()

    # The page, its picture and its downloads all ask for the same clip.
    @lru_cache(maxsize=32)
    def draw(caption: str, seed: int) -> tuple[str, np.ndarray]:
        return next(source_for(caption).clips([caption], consecutive_seeds(seed, 1)))

    def asked() -> tuple[str, int, bool]:
        arguments = flask.request.args
        return arguments.get("caption", ""), arguments.get("seed", 0, int), "white" in arguments

    @app.get("/")
    def page() -> tuple[str, int]:
        caption, seed, is_white = asked()
        understood, problem, status = "", "", 200
        if "caption" in flask.request.args:
            try:
                understood, _ = draw(caption, seed)
            except RefusedCaption as refusal:
                problem = refusal.reason.partition(": ")[2]
            except UserError as error:
                problem, status = str(error), 503
        style = {"white": 1} if is_white else {}
        return flask.render_template(
            "page.html",
            caption=caption,
            seed=seed,
            style=style,
            understood=understood,
            problem=problem,
            examples=examples,
        ), status

    @app.get(f"/clip.<any({','.join(FORMATS)}):file_format>")
    def clip(file_format: str) -> flask.Response:
        caption, seed, is_white = asked()
        try:
            understood, video = draw(caption, seed)
        except UserError as error:
            return flask.Response(str(error), 400, mimetype="text/plain")
        content = present(video, file_format, Presentation(dark_on_white=is_white))
        return flask.send_file(io.BytesIO(content), download_name=f"{file_stem(understood)}.{file_format}")

    return app
