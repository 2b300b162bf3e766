"""Keeping the workers of a cluster in step."""

import json

import numpy as np
import tensorflow as tf

from ddgan_tf.errors import UserError
from ddgan_tf.files import content_hash
from ddgan_tf.training.plan import Plan


def from_workers(strategy: tf.distribute.Strategy, *values: float) -> np.ndarray:
    """Every worker's values, in rows. A lone worker need not wait for its device."""
    if not isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy):
        return np.array([values], float)
    own = tf.constant([values], tf.float64)
    return strategy.gather(strategy.experimental_distribute_values_from_function(lambda _: own), 0).numpy()


def check_workers_agree(strategy: tf.distribute.Strategy, step: int, plan: Plan) -> None:
    def number(content: object) -> int:
        return int(content_hash(json.dumps(content).encode())[:12], 16)  # Few enough bits for a float.

    shared = {
        "have different settings. Give them all the same command": number(plan.recipe.flat()),
        "have different data. Give them all the same data set": number(plan.dataset.fingerprint),
        "found different checkpoints. --run_dir must be one folder that they all share": step,
    }
    for complaint, spread in zip(shared, np.ptp(from_workers(strategy, *shared.values()), 0), strict=True):
        if spread:
            raise UserError(f"The workers {complaint}.")
