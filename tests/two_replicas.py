"""Run by test_training.py in a process of its own, because devices are fixed when TensorFlow starts."""

import sys
from pathlib import Path

import ddgan_tf  # noqa: F401
from ddgan_tf.training.strategy import make_strategy

two = make_strategy(cpu_replicas=2)

import keras  # noqa: E402
import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402

from ddgan_tf.assembly.planning import make_plan  # noqa: E402
from ddgan_tf.data.store import Dataset  # noqa: E402
from ddgan_tf.settings import Recipe  # noqa: E402
from ddgan_tf.training.gan import GAN  # noqa: E402

SMALL = {"widths": (4, 4, 4, 4), "text_width": 4, "code_width": 8, "clip_widths": (4,), "frame_widths": (4, 4)}
# Three clips a replica, so that a rule such as "every second clip" would fall differently.
SMALL |= {"batch_size": 6, "text_encoder": "mean", "slots": 2, "optimizer": "muon"}


def one_step(plan, strategy):
    keras.utils.set_random_seed(0)
    with strategy.scope():
        gan = GAN(plan.build_objective(plan.build_generator()), plan.recipe.training)
    batch = next(iter(plan.batches(0, tf.distribute.InputContext())))
    shares = strategy.experimental_distribute_values_from_function(
        lambda replica: {
            name: tf.split(part, replica.num_replicas_in_sync)[replica.replica_id_in_sync_group]
            for name, part in batch.items()
        }
    )
    inputs = shares, tf.constant(3, tf.int64), tf.constant(1.0)
    figures = tf.function(lambda: strategy.run(gan.train_step, inputs), autograph=False)()
    # An optimiser's first moments are the gradients themselves, so a wrong scale would show.
    moments = {name: variable.numpy() for name, variable in gan.state().items() if name.startswith("momentum/")}
    return [strategy.reduce("SUM", value, None) for value in figures.values()], moments


for generator in "deconv", "layered":
    plan = make_plan(Dataset.open(Path(sys.argv[1])), Recipe.from_flat(SMALL | {"generator": generator}))
    (figures, moments), (split_figures, split_moments) = (
        one_step(plan, strategy) for strategy in (tf.distribute.MirroredStrategy(["CPU:0"]), two)
    )
    np.testing.assert_allclose(split_figures, figures, rtol=1e-3)
    assert sum(np.abs(moment).max() > 1e-4 for moment in moments.values()) > 20
    for name, moment in moments.items():
        np.testing.assert_allclose(split_moments[name], moment, atol=1e-5 + 2e-3 * np.abs(moment).max(), err_msg=name)
