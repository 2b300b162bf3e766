"""Reads format 1 of models, runs and checkpoints, which held weights by position, as the present format."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from ddgan_tf.settings import LossSettings, Recipe

Arrays = dict[str, np.ndarray]
Json = dict[str, Any]

_DROPPED = "dropped/"
_FORMAT_1_ALIKE_WORDS = list("0123456789")


def migrate_config(old: Json) -> Json:
    """A format 1 `blueprint` as a model config."""
    # The tokenizer of made sets is their grammar, whatever this says.
    settings = old["settings"] | {"tokenizer": "words" if old["data"]["kind"] == "imported" else "signs"}
    is_wordwise = settings["generator"] == "deconv" and settings["word_width"] > 0
    has_drawn_words = is_wordwise or settings["generator"] == "layered"
    drawn_words = settings["drawn_words"] if has_drawn_words else []
    slots = old["max_layers"] if has_drawn_words else 1
    settings |= {"slot_size": 0, "motion_noise_width": 2 * is_wordwise, "drawn_words": drawn_words * is_wordwise}
    settings |= {"slots": slots, "slot_text": "drawn"} if is_wordwise else {"slot_text": "sentence"}
    shared = {name: old[name] for name in ("data", "vocabulary", "max_tokens")}
    words = {"drawn_words": drawn_words, "alike_words": _FORMAT_1_ALIKE_WORDS * has_drawn_words}
    return {"settings": settings, "slots": slots, "has_prior": False, **shared, **words}


def keeps_its_objective(old_run: Json) -> bool:
    """Format 1 also had a deconv objective guided by tracks, and a layered one without them."""
    return old_run["critics"]["use_tracks"] == (old_run["blueprint"]["settings"]["generator"] == "layered")


def migrate_run(old: Json) -> Json:
    """A format 1 `run.json`, which is kept inside the new one because its checkpoints cannot be read without it."""
    config = migrate_config(old["blueprint"])
    settings = config["settings"] | old["critics"] | old["training"] | {"clip_frames": 0}
    if keeps_its_objective(old) or settings["generator"] == "layered":
        settings |= {"reconstruction_weight": 0.0, "prior_weight": 0.0, "clip_weight": 1.0}
    else:
        settings |= {"penalty_weight": LossSettings().penalty_weight}
    return {"data": old["data"], **asdict(Recipe.from_flat(settings)), "format_1": old}


def migrate_model(old: Json, arrays: Arrays) -> Arrays:
    """The weights of a model with this format 1 `blueprint`."""
    return _adapt(old["settings"], _name(_generator(old), _in_order(arrays)))


def migrate_checkpoint(old_run: Json, arrays: Arrays) -> Arrays:
    """Only the generator's weights, if the run's objective is gone."""
    settings, stream = old_run["blueprint"]["settings"], _in_order(arrays)
    generator = _generator(old_run["blueprint"])
    state: Arrays = {}
    for copy in "average", "generator":
        state |= {f"{copy}/{name}": array for name, array in _adapt(settings, _name(generator, stream)).items()}
    if not keeps_its_objective(old_run):
        return state

    if settings["generator"] == "layered":
        critics = ["text_encoder/embeddings", *_frame_critic(old_run["critics"])]
    else:
        own_encoder = [] if settings["word_width"] else [f"generator/{name}" for name in _sentence_encoder(settings)]
        critics = own_encoder or [f"text_{name.removeprefix('text/')}" for name in _sentence_encoder(settings)]
        critics += _clip_critic(old_run["critics"]) + _frame_critic(old_run["critics"])
        # Format 1 showed its critics pixels as they are.
        channels = old_run["blueprint"]["data"]["channels"]
        state |= {"standardise/centre": np.zeros(channels), "standardise/scale": np.ones(())}
    state |= _name(critics, stream)
    if settings["generator"] == "deconv" and settings["word_width"]:
        return state  # The weights were reshaped, so Adam's averages start again.
    generator_side = [f"generator/{name}" for name in generator if f"generator/{name}" not in critics]
    for side, names in ("generator", generator_side), ("critic", critics):
        moments = [
            f"{moment}/{name}" for name in names if "/moving_" not in name for moment in ("momentum", "velocity")
        ]
        state |= _name([f"{side}_optimizer/iterations", f"{_DROPPED}rate", *moments], stream)
    return state


def _in_order(arrays: Arrays) -> Iterator[np.ndarray]:
    return (arrays[f"arr_{index}"] for index in range(len(arrays)))


def _name(names: Iterable[str], stream: Iterator[np.ndarray]) -> Arrays:
    return {name: array for name, array in zip(names, stream, strict=False) if not name.startswith(_DROPPED)}


def _adapt(settings: Json, weights: Arrays) -> Arrays:
    """Stages with `word_width` had no FiLM. Batch norm's own scale and shift are a FiLM that ignores its code."""
    if settings["generator"] == "layered" or not settings["word_width"]:
        return weights
    for index in range(len(settings["widths"]) - 1):
        if (gamma := weights.pop(f"stages/{index}/norm/gamma", None)) is not None:
            bias = np.concatenate([gamma - 1, weights.pop(f"stages/{index}/norm/beta")])
            weights[f"stages/{index}/film/project/bias"] = bias
            weights[f"stages/{index}/film/project/kernel"] = np.zeros((settings["code_width"], len(bias)), np.float32)
    for name in {"look_layers/widen/kernel", "look_layers/narrow/kernel", "sketch/kernel"} & weights.keys():
        weights[name] = weights[name][None, None]
    return weights


# Each of these lists the present names of a network's weights, in format 1's order.


def _dense(*layers: str) -> list[str]:
    return [f"{layer}/{name}" for layer in layers for name in ("kernel", "bias")]


def _norm(layer: str, affine: bool = True) -> list[str]:
    return [f"{layer}/{name}" for name in ["gamma", "beta"] * affine + ["moving_mean", "moving_variance"]]


def _lstm(layer: str, settings: Json) -> list[str]:
    return [f"{layer}/from_state", *_dense(f"{layer}/from_input")] * (settings["text_encoder"] == "lstm")


def _word_encoder(layer: str, settings: Json) -> list[str]:
    return [f"{layer}/embedding/embeddings", *_lstm(f"{layer}/context", settings)]


def _sentence_encoder(settings: Json) -> list[str]:
    names = _word_encoder("text/encoder/words", settings) + _lstm("text/encoder/sentence", settings)
    return names + _dense("text/encoder/hidden", "text/encoder/project")


def _memory(layer: str) -> list[str]:
    return [f"{layer}/clock", f"{layer}/from_input/kernel", f"{layer}/from_state/kernel"]


def _generator(old: Json) -> list[str]:
    settings = old["settings"]
    conditioning = _dense("conditioning/moments") * (settings["condition_width"] > 0)
    if settings["generator"] == "layered":
        return _layered_generator(settings, old["data"]["glyph_size"], conditioning)
    trunk = conditioning + _dense("join", "seed_map")
    trunk += [name for index in range(settings["memory_stages"]) for name in _memory(f"memories/{index}")]
    stages = [f"stages/{index}" for index in range(len(settings["widths"]) - (settings["stage_style"] == "light"))]
    sketch = _dense("sketch") * (settings["sketch_size"] > 0)
    if settings["word_width"]:
        names = _word_encoder("text/words", settings) + trunk
        for stage in stages:
            names += [f"{stage}/deconv/kernel", *_norm(f"{stage}/norm", affine=stage != stages[-3])]
        names += [*_dense(f"{_DROPPED}locate"), "text/embedding/embeddings"]
        names += _dense("look", f"{stages[-3]}/film/project", "look_layers/film/project")
        return [*names, "look_layers/widen/kernel", "look_layers/narrow/kernel", *sketch, *_dense("paint")]
    names = _sentence_encoder(settings) + _norm("text/norm", affine=False) + trunk
    for stage in stages:
        if settings["stage_style"] == "paper":
            names += _dense(f"{stage}/first", f"{stage}/second") + _norm(f"{stage}/norm")
        else:
            names += [f"{stage}/deconv/kernel", *_norm(f"{stage}/norm", affine=False), *_dense(f"{stage}/film/project")]
    return names + _dense("paint") + sketch


def _layered_generator(settings: Json, glyph_size: int, conditioning: list[str]) -> list[str]:
    stages = min(len(settings["widths"]), (glyph_size & -glyph_size).bit_length() - 1)
    glyph = ["embedding/embeddings", *_dense("join", "seed_map")]
    glyph += [f"deconvs/{index}/kernel" for index in range(stages - 1)]
    glyph += [name for index in range(stages) for name in _norm(f"norms/{index}")] + _dense("paint")
    motion = _word_encoder("encoder", settings) + conditioning + _dense("join", "start_range", "launch")
    motion += ["from_start/kernel", *_memory("memory"), *_dense("to_shift", "to_shown")]
    return [f"glyph_generator/{name}" for name in glyph] + [f"motion_network/{name}" for name in motion]


def _light_critic(critic: str, widths: list[int]) -> list[str]:
    head = (f"{critic}/head/{layer}" for layer in ("features", "realism", "projection", "embedding"))
    return _dense(*(f"{critic}/stages/{index}" for index in range(len(widths))), *head) if widths else []


def _frame_critic(critics: Json) -> list[str]:
    return _light_critic("frame_critic", critics["frame_widths"])


def _clip_critic(critics: Json) -> list[str]:
    if critics["critic_style"] == "light":
        return _light_critic("clip_critic", critics["clip_widths"])
    stages = range(len(critics["clip_widths"]))
    names = _dense(*(f"clip_critic/firsts/{index}" for index in stages))
    names += [name for index in stages for name in _norm(f"clip_critic/norms/{index}")]
    return names + _dense(
        *(f"clip_critic/seconds/{index}" for index in stages), "clip_critic/joined", "clip_critic/realism"
    )
