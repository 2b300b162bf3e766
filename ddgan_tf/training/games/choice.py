"""Which game the settings ask for."""

from ddgan_tf.config import CriticSettings
from ddgan_tf.errors import UserError
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.training.games.base import Game
from ddgan_tf.training.games.deconv import DeconvGame, GuidedGame
from ddgan_tf.training.games.layered import LayeredGame, TrackedGame


def choose_game(blueprint: Blueprint, settings: CriticSettings) -> type[Game]:
    """Also refuses settings that do not go together."""
    is_deconv, sketch_size = blueprint.settings.generator == "deconv", blueprint.settings.sketch_size
    if is_deconv and sketch_size not in (0, settings.clip_size):
        raise UserError(f"--sketch_size={sketch_size} must equal --clip_size={settings.clip_size}, or be 0.")
    if not settings.critic_frames and (sketch_size or not is_deconv):
        raise UserError("--critic_frames=0 needs --generator=deconv and --sketch_size=0.")
    if is_deconv:
        return GuidedGame if settings.use_tracks else DeconvGame
    return TrackedGame if settings.use_tracks else LayeredGame
