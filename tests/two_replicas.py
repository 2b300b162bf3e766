"""Run by test_training.py in a process of its own, because devices are fixed when TensorFlow starts."""

import sys
from pathlib import Path

import ddgan_tf  # noqa: F401
from ddgan_tf.training.strategy import make_strategy

two = make_strategy(cpu_replicas=2)

import keras  # noqa: E402
import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402

from ddgan_tf.config import CriticSettings, GeneratorSettings, TrainingSettings  # noqa: E402
from ddgan_tf.data.store import Dataset  # noqa: E402
from ddgan_tf.training.gan import GAN  # noqa: E402
from ddgan_tf.training.plan import make_plan  # noqa: E402

plan = make_plan(
    Dataset.open(Path(sys.argv[1])),
    GeneratorSettings(widths=(4, 4, 4, 4), text_width=4, code_width=8),
    CriticSettings(clip_widths=(4,), frame_widths=(4, 4)),
    TrainingSettings(batch_size=4),
)
batch = next(iter(plan.batches(0, tf.distribute.InputContext())))
batch["chosen"] = tf.constant([[0, 5], [3, 1], [9, 2], [15, 7]])
batch["noise"] = tf.random.stateless_normal([4, 80], [1, 2])
step = tf.constant(3, tf.int64)


def one_step(strategy):
    keras.utils.set_random_seed(0)
    with strategy.scope():
        gan = GAN(plan)
    noise = strategy.experimental_local_results(strategy.run(lambda: gan.game.noise(batch, gan.key(step))))
    gan.game.noise, gan.game.choose_frames = (lambda part, _: part["noise"]), (lambda part, _: part["chosen"])
    shares = strategy.experimental_distribute_values_from_function(
        lambda replica: {
            name: tf.split(part, replica.num_replicas_in_sync)[replica.replica_id_in_sync_group]
            for name, part in batch.items()
        }
    )
    figures = tf.function(lambda: strategy.run(gan.train_step, (shares, step)), autograph=False)()
    # Adam's first moments are the gradients themselves, so a wrong scale would show.
    moments = [
        v.numpy() for o in (gan.generator_optimizer, gan.critic_optimizer) for v in o.variables if "momentum" in v.name
    ]
    return noise, [strategy.reduce("SUM", value, None) for value in figures.values()], moments


(_, figures, moments), (noise, split_figures, split_moments) = (
    one_step(tf.distribute.MirroredStrategy(["CPU:0"])),
    one_step(two),
)
assert not np.allclose(*noise)
np.testing.assert_allclose(split_figures, figures, rtol=1e-3)
assert sum(np.abs(moment).max() > 1e-4 for moment in moments) > 20
for moment, split_moment in zip(moments, split_moments, strict=True):
    np.testing.assert_allclose(split_moment, moment, atol=1e-5 + 2e-3 * np.abs(moment).max())
