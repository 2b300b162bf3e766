"""A gRPC client of a served model: `Client("localhost:8500").generate(["3 + 4"])`."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest, SignatureDefMap
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from ddgan_tf.errors import UserError
from ddgan_tf.inference.source import Clips, ClipSource, request_limit
from ddgan_tf.serving.layout import DEFAULT_NAME, LAYERS
from ddgan_tf.serving.protocol import predict_request
from ddgan_tf.settings import MAX_CAPTION_BYTES

# Small enough for any batching configuration that admits the largest clips, and for a short deadline.
BATCH_SIZE = 32


class ServerError(UserError):
    pass


def _as_array(tensor: Any) -> np.ndarray:
    """A server may pack a tensor's values, or list them. `make_ndarray` is quick, but only with packed numbers."""
    if tensor.tensor_content and tensor.dtype != tf.string:
        return tf.make_ndarray(tensor)
    return tf.io.parse_tensor(tensor.SerializeToString(), tensor.dtype).numpy()


class Client(ClipSource):
    layers: "Client | None" = None

    def __init__(self, server: str, model_name: str = DEFAULT_NAME, timeout: float = 30) -> None:
        """`server` is HOST:PORT, and `timeout` is each request's deadline in seconds."""
        self.server, self.model_name, self.timeout = server, model_name, timeout
        # gRPC accepts 4 MiB by default, which is four clips of sums.
        self._channel = grpc.insecure_channel(server, [("grpc.max_receive_message_length", -1)])
        self._stub = PredictionServiceStub(self._channel)
        request = GetModelMetadataRequest(model_spec={"name": model_name}, metadata_field=["signature_def"])
        signatures = SignatureDefMap()
        self._call(self._stub.GetModelMetadata, request).metadata["signature_def"].Unpack(signatures)
        outputs = signatures.signature_def["seeded"].outputs
        if "video" not in outputs:
            raise ServerError(f"The model {model_name!r} at {server} is not a ddgan export.")
        if LAYERS in signatures.signature_def:
            self.layers = copy(self)
            self.layers._use(LAYERS, signatures)
        self._use("seeded", signatures)

    def _use(self, name: str, signatures: SignatureDefMap) -> None:
        self._signature, shape = name, signatures.signature_def[name].outputs["video"].tensor_shape
        self.clip_shape = tuple(axis.size for axis in shape.dim[1:])
        self.batch_size = min(BATCH_SIZE, request_limit(self.clip_shape))

    def close(self) -> None:
        self._channel.close()

    def _draw(self, captions: Sequence[str], seeds: Sequence[int]) -> Clips:
        # A caption past the limit is refused however long it is, so the rest need not be sent.
        shortened = [caption[: MAX_CAPTION_BYTES + 1] for caption in captions]
        request = predict_request(self.model_name, shortened, seeds, self._signature)
        outputs = self._call(self._stub.Predict, request).outputs
        video, *texts = (_as_array(outputs[name]) for name in ("video", "understood", "error"))
        return Clips(video, *([text.decode() for text in rows] for rows in texts))

    def _call(self, method: Callable[..., Any], request: Any) -> Any:
        try:
            return method(request, timeout=self.timeout)
        except grpc.RpcError as error:
            codes, server = grpc.StatusCode, self.server
            plain = {
                codes.UNAVAILABLE: f"No server answers at {server}. Start one with `ddgan serve`.",
                codes.NOT_FOUND: f"{server} serves no model called {self.model_name!r}. Check --model_name.",
                codes.DEADLINE_EXCEEDED: f"{server} did not answer within {self.timeout:g} s. Raise --timeout.",
            }
            if error.code() == codes.UNAVAILABLE and "queue" in (error.details() or ""):
                raise ServerError(f"{server} is too busy: its batching queue is full. Try again shortly.") from error
            raise ServerError(
                plain.get(error.code(), f"{self.server} refused the request: {error.details()}")
            ) from error
