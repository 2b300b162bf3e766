"""String graph ops that the readers of captions share. Every tensor here is `[N]`."""

from collections.abc import Iterable, Sequence

import tensorflow as tf

from ddgan_tf.settings import MAX_CAPTION_BYTES

Check = tuple[tf.Tensor, tf.Tensor | str]  # Where a row fails, and the reason to give.


def rewrite(text: tf.Tensor, rules: Iterable[tuple[str, str]]) -> tf.Tensor:
    for pattern, replacement in rules:
        text = tf.strings.regex_replace(text, pattern, replacement)
    return text


def contains(text: tf.Tensor, pattern: str) -> tf.Tensor:
    return tf.strings.regex_full_match(text, f"(?s).*(?:{pattern}).*")


def first_match(text: tf.Tensor, pattern: str) -> tf.Tensor:
    """Empty where there is none."""
    return tf.strings.regex_replace(text, f"(?s)^(?:.*?({pattern}).*|.*)$", r"\1")


def first_failure(checks: Sequence[Check], otherwise: tf.Tensor | str = "") -> tf.Tensor:
    for failed, reason in reversed(checks):
        otherwise = tf.where(failed, reason, otherwise)
    return otherwise


def screen(captions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Blank the captions that are too long or not UTF-8 before any other op sees them, and say why."""
    too_long = tf.strings.length(captions) > MAX_CAPTION_BYTES
    short = tf.where(too_long, "", captions)
    error = first_failure(
        [
            (too_long, f"too-long: A caption may have {MAX_CAPTION_BYTES} bytes. Shorten it."),
            (
                tf.strings.unicode_transcode(short, "UTF-8", "UTF-8") != short,
                "not-utf8: The caption is not valid text. Send it as UTF-8.",
            ),
        ]
    )
    return tf.where(error == "", captions, ""), error
