"""Which game the settings ask for."""

from ddgan_tf.config import CriticSettings
from ddgan_tf.errors import UserError
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.training.games.base import Game
from ddgan_tf.training.games.deconv import DeconvGame
from ddgan_tf.training.games.guided import GuidedGame
from ddgan_tf.training.games.layered import LayeredGame, TrackedGame


def choose_game(blueprint: Blueprint, settings: CriticSettings) -> type[Game]:
    """Also refuses settings that do not go together."""
    is_deconv, sketch_size = blueprint.settings.generator == "deconv", blueprint.settings.sketch_size
    if is_deconv and sketch_size not in (0, settings.clip_size):
        raise UserError(f"--sketch_size={sketch_size} must equal --clip_size={settings.clip_size}, or be 0.")
    if is_deconv and settings.use_tracks:
        if not blueprint.settings.word_width:
            raise UserError("--use_tracks needs a --word_width above 0, or --generator=layered.")
        if bool(sketch_size) != bool(settings.clip_widths) or not (settings.clip_widths or settings.frame_widths):
            raise UserError("--use_tracks needs --clip_widths with --sketch_size, or neither and --frame_widths.")
        return GuidedGame
    if not settings.frame_widths and (sketch_size or not is_deconv):
        raise UserError("An empty --frame_widths needs --generator=deconv, and --sketch_size=0 or --use_tracks.")
    if not settings.clip_widths and not settings.use_tracks:
        raise UserError("An empty --clip_widths needs --use_tracks: nothing else would teach the motion.")
    if is_deconv:
        return DeconvGame
    return TrackedGame if settings.use_tracks else LayeredGame
