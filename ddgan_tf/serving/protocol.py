"""The Predict request, which the client sends and an export stores for warming up."""

from collections.abc import Sequence

import tensorflow as tf
from tensorflow_serving.apis.predict_pb2 import PredictRequest

from ddgan_tf.inference.source import as_bytes


def predict_request(
    model_name: str, captions: Sequence[str], seeds: Sequence[int] | None, signature: str = "seeded"
) -> PredictRequest:
    request = PredictRequest()
    request.model_spec.name = model_name
    request.model_spec.signature_name = "serving_default" if seeds is None else signature
    request.inputs["caption"].CopyFrom(tf.make_tensor_proto(as_bytes(captions), tf.string))
    if seeds is not None:
        request.inputs["seed"].CopyFrom(tf.make_tensor_proto(list(seeds), tf.int64))
    return request
