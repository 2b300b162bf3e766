"""Write a model as a self-contained SavedModel, laid out as TF-Serving expects."""

from pathlib import Path

import keras
import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog, PredictLog

from ddgan_tf.errors import UserError
from ddgan_tf.files import atomic_folder
from ddgan_tf.inference.sampler import CAPTIONS, SEEDS, Sampler
from ddgan_tf.inference.source import request_limit
from ddgan_tf.serving.layout import DEFAULT_NAME, LAYERS, WARM_UP_FILE, versions
from ddgan_tf.serving.protocol import predict_request
from ddgan_tf.settings import MAX_SEED


def _seeded(sampler: Sampler) -> tf.types.experimental.PolymorphicFunction:
    limit = request_limit(sampler.clip_shape)

    def seeded(caption: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        # In the graph, so that the stock server enforces them too. They fail a request before any drawing.
        checks = [
            tf.Assert(tf.size(caption) <= limit, [f"A request may hold {limit} captions; send fewer at a time."]),
            tf.Assert(tf.size(caption) > 0, ["A request needs at least one caption."]),
            tf.Assert(tf.size(caption) == tf.size(seed), ["A request needs one seed for each caption."]),
        ]
        with tf.control_dependencies(checks):
            caption, seed = tf.identity(caption), tf.identity(seed)
        return sampler.sample(caption, seed)

    return tf.function(seeded, input_signature=[CAPTIONS, SEEDS], autograph=False, jit_compile=False)


def export(sampler: Sampler, base: Path) -> Path:
    """Write the next version under `base`. It appears whole, because the server polls for new folders."""
    traced = _seeded(sampler)

    def unseeded(caption: tf.Tensor) -> dict[str, tf.Tensor]:
        # Both seeds are 0 so that each server draws its own stream, whatever global seed this process has set.
        # Below 2**53, a seed survives JSON.
        seed = tf.raw_ops.RandomUniformInt(
            shape=tf.shape(caption),
            minval=tf.constant(0, tf.int64),
            maxval=tf.constant(MAX_SEED >> 10, tf.int64),
            seed=0,
            seed2=0,
        )
        return traced(caption, seed)

    # A Keras model inside a plain tf.Module would load in Python, but not in TF-Serving.
    archive = keras.export.ExportArchive()
    for network in sampler.networks:
        archive.track(network)
    archive.add_endpoint("serving_default", tf.function(unseeded, autograph=False), [CAPTIONS])
    archive.add_endpoint("seeded", traced, [CAPTIONS, SEEDS])
    if sampler.layers:
        archive.add_endpoint(LAYERS, _seeded(sampler.layers), [CAPTIONS, SEEDS])

    folder = base / str(max(versions(base), default=0) + 1)
    with atomic_folder(folder) as partial:
        try:
            archive.write_out(str(partial), verbose=False)
        except tf.errors.OpError as error:
            raise UserError(f"{folder} could not be written: {error.message.splitlines()[0]}") from error
        _write_warm_up(partial / WARM_UP_FILE, sampler.example, bool(sampler.layers))
    return folder


def _write_warm_up(path: Path, caption: str, has_layers: bool) -> None:
    path.parent.mkdir()
    with tf.io.TFRecordWriter(str(path)) as records:
        for seeds, signature in [([0], "seeded"), (None, "serving_default"), ([0], LAYERS)][: 2 + has_layers]:
            request = predict_request(DEFAULT_NAME, [caption], seeds, signature)
            records.write(PredictionLog(predict_log=PredictLog(request=request)).SerializeToString())
