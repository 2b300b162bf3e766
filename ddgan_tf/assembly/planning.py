"""From a data set and a recipe to the plan of a run, with the checks that need no networks."""

import sys
from functools import partial

import keras
import numpy as np
import tensorflow as tf

from ddgan_tf.assembly.generators import build_generator
from ddgan_tf.data.pipeline import read_stored_clip, whole_clip, with_phrases
from ddgan_tf.data.store import Dataset
from ddgan_tf.digits.board.objective import HandObjective
from ddgan_tf.digits.captions.canonical import DIGITS, SYMBOLS
from ddgan_tf.digits.captions.scope import SPELLING_OUT, VOCABULARY, longest_captions
from ddgan_tf.digits.layered.examples import tracked_glyphs
from ddgan_tf.digits.layered.objective import LayeredObjective
from ddgan_tf.digits.scenes.settings import NUMERALS, SCENES
from ddgan_tf.digits.scoring.scores import validator
from ddgan_tf.errors import UserError
from ddgan_tf.evaluation.pixels import pixel_validator
from ddgan_tf.networks.model_config import ModelConfig
from ddgan_tf.settings import Recipe
from ddgan_tf.text.tokenizer import build_vocabulary, encode, normalise_free_text, phrase_numbers, split_words
from ddgan_tf.training.deconv_objective import DeconvObjective
from ddgan_tf.training.objective import Objective
from ddgan_tf.training.plan import Plan
from ddgan_tf.training.views import Statistics

STATISTICS_PIXELS = 2**23


def make_plan(dataset: Dataset, recipe: Recipe) -> Plan:
    if not dataset.indices("train").size:
        raise UserError(f"{dataset.folder} has no clip in its train split.")
    is_made, is_layered = dataset.info.kind in SCENES, recipe.generator.generator == "layered"
    is_hand = is_layered and dataset.info.kind == NUMERALS
    _check_objective(recipe)

    typed = captions = tf.constant([row.text for row in dataset.rows])
    if is_made:
        # Sized for every caption of the kind, even if a small data set lacks the longest.
        captions, sizing = (
            tf.strings.regex_replace(texts, *SPELLING_OUT) for texts in (captions, longest_captions(dataset.info.kind))
        )
        vocabulary = VOCABULARY
    else:
        captions = normalise_free_text(captions, recipe.generator.tokenizer)
        sizing = tf.gather(captions, dataset.indices("train"))
        vocabulary = build_vocabulary(sizing)
    sentences = [[word.decode() for word in words] for words in split_words(sizing).to_list()]
    slots, drawn_words = (1, ()) if is_hand else _slots(recipe, sentences, is_made)
    has_prior, alike_words = recipe.losses.has_prior and not is_layered, tuple(DIGITS) if drawn_words else ()
    config = ModelConfig(
        recipe.generator, dataset.info, vocabulary, max(map(len, sentences)), slots, has_prior, drawn_words, alike_words
    )

    def build_objective(generator: keras.Model) -> Objective:
        if is_hand:
            return HandObjective(generator, recipe.losses, _some_clips(dataset).mean(0))
        if is_layered:
            return LayeredObjective(generator, config, recipe.critics, recipe.losses)
        statistics = Statistics.of(_some_clips(dataset), recipe.critics.clip_size)
        return DeconvObjective(generator, config, recipe.critics, recipe.losses, statistics)

    tokens, _ = encode(captions, vocabulary, config.max_tokens)
    prepare = tracked_glyphs(dataset, recipe.critics.critic_frames) if is_layered and not is_hand else whole_clip
    if recipe.losses.word_dropout and not is_layered:
        prepare = with_phrases(phrase_numbers(typed, recipe.generator.tokenizer, config.max_tokens))
    scoring = partial(validator, info=dataset.info) if is_made else partial(pixel_validator, dataset=dataset)
    return Plan(dataset, recipe, config, tokens, prepare, partial(build_generator, config), build_objective, scoring)


def _slots(recipe: Recipe, sentences: list[list[str]], is_made: bool) -> tuple[int, tuple[str, ...]]:
    """How many there are, and the words that each get one, if they are not learnt."""
    settings = recipe.generator
    is_layered = settings.generator == "layered"
    if not is_layered and settings.slot_text != "drawn":
        return settings.slots, ()
    if not is_made and not settings.drawn_words:
        print("Imported captions have no grammar to name their drawn words, so the slots are learnt.", file=sys.stderr)
        return settings.slots, ()
    drawn_words = settings.drawn_words or tuple(SYMBOLS)
    most = max(sum(word in drawn_words for word in words) for words in sentences)
    if not most:
        raise UserError("No caption has any of --drawn_words. Name the words that should each get a slot.")
    if most > settings.slots and not is_layered:
        raise UserError(f"A caption has {most} drawn words, so --slot_text=drawn needs --slots={most}.")
    return most if is_layered else settings.slots, drawn_words


def _check_objective(recipe: Recipe) -> None:
    sketch_size, critics, losses = recipe.generator.sketch_size, recipe.critics, recipe.losses
    has_frame_critic = losses.frame_weight and critics.frame_widths
    if recipe.generator.generator == "layered":
        if not has_frame_critic:
            raise UserError("--generator=layered needs its frame critic: nothing else would teach the look.")
    elif sketch_size not in (0, critics.clip_size):
        raise UserError(f"--sketch_size={sketch_size} must equal --clip_size={critics.clip_size}, or be 0.")
    elif not losses.reconstruction_weight and not (losses.clip_weight and critics.clip_widths):
        raise UserError("--reconstruction_weight=0 needs the clip critic: nothing else would teach the motion.")


def _some_clips(dataset: Dataset) -> np.ndarray:
    count = max(8, STATISTICS_PIXELS // (dataset.info.frames * dataset.info.size**2))
    chosen = np.random.default_rng(0).permutation(dataset.indices("train"))[:count]
    return np.stack([read_stored_clip(dataset, index) for index in chosen])
