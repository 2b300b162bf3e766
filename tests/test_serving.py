import os
import shutil
import socket
import sys

import grpc
import numpy as np
import pytest
import tensorflow as tf
from helpers import ENVIRONMENT, announced, grey_levels_apart, run_process, running
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest, SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest, ModelVersionStatus
from tensorflow_serving.apis.model_service_pb2_grpc import ModelServiceStub
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from ddgan_tf.errors import UserError
from ddgan_tf.serving import embedded
from ddgan_tf.serving.client import Client, ServerError

INVALID, NOT_FOUND = grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND


@pytest.fixture(scope="module")
def channel(math_server):
    with grpc.insecure_channel(math_server) as opened:
        yield opened


def predict(channel, spec=None, **inputs):
    """A client made only of the official stubs."""
    tensors = {
        name: value
        if hasattr(value, "tensor_shape")
        else tf.make_tensor_proto(value, tf.int64 if name == "seed" else None)
        for name, value in inputs.items()
    }
    request = PredictRequest(
        model_spec={"name": "ddgan", "signature_name": "seeded" if "seed" in inputs else "", **(spec or {})},
        inputs=tensors,
    )
    return {
        name: tf.make_ndarray(tensor)
        for name, tensor in PredictionServiceStub(channel).Predict(request, timeout=30).outputs.items()
    }


def test_the_server_listens_on_loopback_and_describes_itself(math_server, channel):
    assert math_server.startswith("127.0.0.1:")
    (status,) = (
        ModelServiceStub(channel)
        .GetModelStatus(GetModelStatusRequest(model_spec={"name": "ddgan"}))
        .model_version_status
    )
    assert (status.version, status.state) == (1, ModelVersionStatus.AVAILABLE)
    request, signatures = (
        GetModelMetadataRequest(model_spec={"name": "ddgan"}, metadata_field=["signature_def"]),
        SignatureDefMap(),
    )
    PredictionServiceStub(channel).GetModelMetadata(request).metadata["signature_def"].Unpack(signatures)
    assert {"serving_default", "seeded"} <= set(signatures.signature_def)


def test_bad_rows_get_errors_and_good_rows_get_clips(channel, model):
    outputs = predict(channel, caption=[b"3 + \xff", b"3+4", b"9" * 1001], seed=[0, 8, 0])
    assert [error.split(b":")[0] for error in outputs["error"]] == [b"not-utf8", b"", b"too-long"]
    assert grey_levels_apart(outputs["video"][1], model("math").generate("3+4", 8)[0]) <= 1
    first, second = (predict(channel, caption=["3+4"]) for _ in range(2))
    assert first["seed"] != second["seed"] and not np.array_equal(first["video"], second["video"])


@pytest.mark.parametrize(
    ("request_parts", "code"),
    [
        ({"caption": ["3+4"] * 129}, INVALID),
        ({"caption": tf.make_tensor_proto("3+4", shape=[10**9])}, INVALID),
        ({"caption": ["3+4"] * 2, "seed": [1]}, INVALID),
        ({"caption": tf.make_tensor_proto([], tf.string)}, INVALID),
        ({"caption": [["3+4"]]}, INVALID),
        ({"caption": [3]}, INVALID),
        ({"text": ["3+4"]}, INVALID),
        ({"caption": ["3+4"], "spec": {"name": "other"}}, NOT_FOUND),
        ({"caption": ["3+4"], "spec": {"version": {"value": 2}}}, NOT_FOUND),
        ({"caption": ["3+4"], "spec": {"signature_name": "other"}}, grpc.StatusCode.FAILED_PRECONDITION),
    ],
)
def test_a_bad_request_is_refused_and_the_server_goes_on(channel, request_parts, code):
    with pytest.raises(grpc.RpcError) as refusal:
        predict(channel, **request_parts)
    assert refusal.value.code() == code
    assert predict(channel, caption=["1+1"])["understood"] == [b"1 + 1 = 2"]


def test_python_the_command_line_and_grpc_give_one_clip(ddgan, math_server, model, tmp_path):
    captions = [f"{number % 10} + 7 going up and down" for number in range(40)]  # Over 4 MiB of video.
    local = model("math").generate(captions, 3)
    assert grey_levels_apart(Client(math_server).generate(captions, 3), local) <= 1
    assert (
        ddgan("generate", captions[5], "--seed=8", f"--server={math_server}", f"--out={tmp_path / 'a.npz'}").status == 0
    )
    assert grey_levels_apart(np.load(tmp_path / "a.npz")["video"][0], local[5]) <= 1


def test_client_failures_are_plain(ddgan, math_server, tmp_path):
    flags = ["generate", f"--out={tmp_path / 'a.gif'}", f"--server={math_server}"]
    assert "serves no model called 'other'" in ddgan(*flags, "3+4", "--model_name=other").err
    assert "wrong-answer" in ddgan(*flags, "2+2=5").err
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert "No server answers" in ddgan(*flags, "3+4", f"--server={address}").err
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ServerError, match="did not answer within"):
        Client(f"127.0.0.1:{silent.getsockname()[1]}", timeout=0.3)


def test_a_port_in_use_is_refused(exported, math_server):
    result = run_process(
        "serve", f"--export_dir={exported('math')}", f"--port={math_server.split(':')[1]}", timeout=120
    )
    assert result.returncode == 2 and "in use" in result.stderr


STAND_IN = """#!{python}
import pathlib, sys
flags = dict(flag[2:].split("=", 1) for flag in sys.argv[1:])
assert flags["port"] == "0"
from ddgan_tf.serving.embedded import start
server, _ = start(pathlib.Path(flags["model_base_path"], "1"), flags["model_name"], "unix:" + flags["grpc_socket_path"])
server.wait_for_termination()
"""


@pytest.mark.parametrize("binary", ["stand-in", "real"])
def test_serve_starts_tensorflow_model_server_when_it_is_on_path(exported, model, tmp_path, binary):
    if binary == "stand-in":
        (tmp_path / "tensorflow_model_server").write_text(STAND_IN.format(python=sys.executable))
        (tmp_path / "tensorflow_model_server").chmod(0o755)
    elif not shutil.which("tensorflow_model_server"):
        pytest.skip("tensorflow_model_server is not on PATH")
    environment = {**ENVIRONMENT, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    with running(
        "serve", f"--export_dir={exported('math')}", "--port=0", "--model_name=sums", env=environment
    ) as server:
        clips = Client(announced(server), "sums").generate(["3+4"] * 10)
    assert grey_levels_apart(clips, model("math").generate(["3+4"] * 10)) <= 1
    assert server.returncode == 0


def test_serve_fails_when_tensorflow_model_server_dies_of_a_signal(exported, tmp_path):
    (tmp_path / "tensorflow_model_server").write_text("#!/bin/sh\nkill -KILL $$\n")
    (tmp_path / "tensorflow_model_server").chmod(0o755)
    environment = {**ENVIRONMENT, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    result = run_process("serve", f"--export_dir={exported('math')}", "--port=0", env=environment, timeout=60)
    assert result.returncode == 2 and "died of signal 9" in result.stderr


def test_an_empty_saved_model_is_named(exported, tmp_path):
    shutil.copytree(exported("math") / "1", tmp_path / "1")
    (tmp_path / "1" / "saved_model.pb").write_bytes(b"")
    with pytest.raises(UserError, match="not a whole ddgan export"):
        embedded.Servicer(tmp_path / "1", "ddgan")


class StockReplies(embedded.Servicer):
    """Answers in the forms that TF-Serving does."""

    form = ""

    def Predict(self, request, context):
        if self.form == "full queue":
            context.abort(
                grpc.StatusCode.UNAVAILABLE, "The batch scheduling queue to which this task was submitted is full"
            )
        response = super().Predict(request, context)
        video = response.outputs["video"]
        if self.form == "listed":
            video.int_val.extend(video.tensor_content)
            video.ClearField("tensor_content")
        for name in ("understood", "error") if self.form == "packed" else ():
            tensor = response.outputs[name]
            # Each string's length, which here fits one byte, and then all of their bytes.
            tensor.tensor_content = bytes(map(len, tensor.string_val)) + b"".join(tensor.string_val)
            tensor.ClearField("string_val")
        return response


def test_the_client_reads_each_form_of_reply_and_tells_busy_from_absent(exported, model, monkeypatch):
    monkeypatch.setattr(embedded, "Servicer", StockReplies)
    server, port = embedded.start(exported("math") / "1", "ddgan", "127.0.0.1:0")
    client, request = Client(f"127.0.0.1:{port}"), (["3 x 4", "2 + 2 = 5"], [1, 2])
    wanted = model("math").draw(*request)
    for form in "listed", "packed":
        monkeypatch.setattr(StockReplies, "form", form)
        video, *texts = client.draw(*request)
        assert video.dtype == np.uint8 and grey_levels_apart(video, wanted.video) <= 1 and texts == list(wanted[1:])
    monkeypatch.setattr(StockReplies, "form", "full queue")
    with pytest.raises(ServerError, match="too busy"):
        client.draw(*request)
    server.stop(None)
