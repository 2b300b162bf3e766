"""A small stand-in for TF-Serving, for development: one version of one model, over the same gRPC calls."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  Registers the ops that an export uses.
from google.protobuf.message import DecodeError
from tensorflow_serving.apis import model_service_pb2_grpc, prediction_service_pb2_grpc
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataResponse, SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusResponse
from tensorflow_serving.apis.predict_pb2 import PredictResponse
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from ddgan_tf.errors import UserError
from ddgan_tf.inference.source import MAX_REQUEST_CAPTIONS
from ddgan_tf.serving.layout import WARM_UP_FILE

WORKERS = 4
INVALID = grpc.StatusCode.INVALID_ARGUMENT


class Servicer(prediction_service_pb2_grpc.PredictionServiceServicer, model_service_pb2_grpc.ModelServiceServicer):
    def __init__(self, folder: Path, name: str) -> None:
        self.name, self.version = name, int(folder.name)
        # A Session is what TF-Serving itself runs, and it needs no Python objects rebuilt.
        self.session = tf.compat.v1.Session(graph=tf.Graph())
        try:
            with self.session.graph.as_default():
                self.signatures = tf.compat.v1.saved_model.load(self.session, ["serve"], str(folder)).signature_def
            for record in tf.compat.v1.io.tf_record_iterator(str(folder / WARM_UP_FILE)):
                request = PredictionLog.FromString(record).predict_log.request
                # A Session optimises its graph anew for each set of outputs, and clients ask for them all.
                signature_name = request.model_spec.signature_name
                self._run(signature_name, request.inputs, list(self.signatures[signature_name].outputs))
        except (OSError, ValueError, RuntimeError, KeyError, DecodeError, tf.errors.OpError) as error:
            raise UserError(f"{folder} is not a whole ddgan export. Write a new one with `ddgan export`.") from error

    def _spec(self, asked: Any, context: grpc.ServicerContext) -> dict[str, Any]:
        if not asked.name:
            context.abort(INVALID, "Missing model name")
        if (
            asked.name != self.name
            or asked.version_label
            or (asked.HasField("version") and asked.version.value != self.version)
        ):
            context.abort(
                grpc.StatusCode.NOT_FOUND, f"Servable not found: this server has {self.name} version {self.version}"
            )
        return {"name": self.name, "version": {"value": self.version}}

    def _run(self, signature_name: str, inputs: Any, wanted: list[str]) -> dict[str, np.ndarray]:
        signature = self.signatures[signature_name]
        feeds = {signature.inputs[name].name: tf.make_ndarray(tensor) for name, tensor in inputs.items()}
        return self.session.run({name: signature.outputs[name].name for name in wanted}, feeds)

    def Predict(self, request: Any, context: grpc.ServicerContext) -> PredictResponse:
        spec = self._spec(request.model_spec, context)
        name = request.model_spec.signature_name or "serving_default"
        if name not in self.signatures or not self.signatures[name].inputs:
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, f'Serving signature key "{name}" not found.')
        signature = self.signatures[name]
        wanted = list(request.output_filter or signature.outputs)
        if set(request.inputs) != set(signature.inputs) or not set(wanted) <= set(signature.outputs):
            context.abort(INVALID, f"{name} takes {sorted(signature.inputs)} and gives {sorted(signature.outputs)}.")
        for key, tensor in request.inputs.items():
            if tensor.dtype != signature.inputs[key].dtype or len(tensor.tensor_shape.dim) != 1:
                context.abort(INVALID, f"{key} must be a list of {tf.as_dtype(signature.inputs[key].dtype).name}.")
            # A short message can claim a huge shape, so this is checked before the tensor is built.
            if not 0 <= tensor.tensor_shape.dim[0].size <= MAX_REQUEST_CAPTIONS:
                context.abort(INVALID, f"A request may hold {MAX_REQUEST_CAPTIONS} captions at most.")
        try:
            outputs = self._run(name, request.inputs, wanted)
        except (ValueError, tf.errors.InvalidArgumentError) as error:
            reason = re.search(r"assertion failed: \[(.*?)\]", str(error))
            context.abort(INVALID, reason[1] if reason else "An input's values do not match its shape.")
        response = PredictResponse(model_spec={**spec, "signature_name": name})
        for key, values in outputs.items():
            response.outputs[key].CopyFrom(tf.make_tensor_proto(values))
        return response

    def GetModelMetadata(self, request: Any, context: grpc.ServicerContext) -> GetModelMetadataResponse:
        response = GetModelMetadataResponse(model_spec=self._spec(request.model_spec, context))
        if list(request.metadata_field) != ["signature_def"]:
            context.abort(INVALID, "The only metadata field is signature_def.")
        response.metadata["signature_def"].Pack(SignatureDefMap(signature_def=self.signatures))
        return response

    def GetModelStatus(self, request: Any, context: grpc.ServicerContext) -> GetModelStatusResponse:
        self._spec(request.model_spec, context)
        return GetModelStatusResponse(
            model_version_status=[{"version": self.version, "state": "AVAILABLE", "status": {}}]
        )


def start(folder: Path, name: str, address: str) -> tuple[grpc.Server, int]:
    """Serve the version in `folder` at HOST:PORT. Returns the port too, which the system chooses for 0."""
    servicer = Servicer(folder, name)
    # By default gRPC lets a second server share a port, and splits the requests between the two.
    server = grpc.server(ThreadPoolExecutor(WORKERS), options=[("grpc.so_reuseport", 0)])
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(servicer, server)
    model_service_pb2_grpc.add_ModelServiceServicer_to_server(servicer, server)
    try:
        port = server.add_insecure_port(address)
    except RuntimeError as error:
        raise UserError(f"Cannot listen on {address}. If it is in use, choose another --port.") from error
    server.start()
    return server, port
