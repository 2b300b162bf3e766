import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from google.protobuf.wrappers_pb2 import Int64Value
from helpers import ROOT, grey_levels_apart
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from ddgan_tf.inference.catalog import shipped_models
from ddgan_tf.inference.source import request_limit

# Ops of TensorFlow's core, and the one tensorflow-text op, that the stock server can run. It links
# CaseFoldUTF8 and NormalizeUTF8 too, but without their data.
SERVER_OPS = set((ROOT / "tests" / "server_ops.txt").read_text().split())
CAPTIONS = {
    "sbmg": "3 up and down",
    "tbmg": "3 and 4 left and right",
    "many": "1 and 2 and 3",
    "math": "9 x 9 up and down",
    "math_deconv": "3 + 4 left and right",
    "own": "a red square",
}


@pytest.fixture(params=["sbmg", "tbmg", "math", "math_deconv", "own", pytest.param("many", marks=pytest.mark.slow)])
def subject(request):
    name = request.param
    return (request.getfixturevalue("own_run")[1] if name == "own" else name), CAPTIONS[name]


def test_an_export_draws_the_samplers_clips_without_this_package(subject, exported, model, tmp_path):
    name, caption = subject
    captions = [caption, "purple nonsense", caption.upper().replace(" ", "\u3000")]
    script = [
        sys.executable,
        "-I",
        ROOT / "tests" / "load_export.py",
        exported(name) / "1",
        tmp_path / "out.npz",
        *captions,
    ]
    result = subprocess.run(script, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-2000:]
    with np.load(tmp_path / "out.npz") as loaded:
        assert grey_levels_apart(loaded["video"], model(name).draw(captions, range(3)).video) <= 1
        assert loaded["refused"].tolist() == [False, True, False] and not loaded["video"][1].any()
        assert len(set(loaded["seeds"])) == 3 and np.array_equal(loaded["fresh"], loaded["replayed"])


def test_an_export_keeps_to_the_stock_servers_rules(subject, exported):
    folder = exported(subject[0]) / "1"
    (graph,) = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
    functions = graph.graph_def.library.function
    nodes = [*graph.graph_def.node, *(node for function in functions for node in function.node_def)]
    assert sorted({node.op for node in nodes} - SERVER_OPS) == []
    assert not any(part.attr["_XlaMustCompile"].b for part in [*nodes, *functions])
    for name, inputs in {"serving_default": {"caption"}, "seeded": {"caption", "seed"}}.items():
        signature = graph.signature_def[name]
        assert set(signature.inputs) == inputs and set(signature.outputs) == {"video", "understood", "error", "seed"}
        # Batching needs the batch as dimension 0 of everything.
        for tensor in [*signature.inputs.values(), *signature.outputs.values()]:
            first, *rest = (axis.size for axis in tensor.tensor_shape.dim)
            assert first == -1 and all(size > 0 for size in rest)
    records = tf.data.TFRecordDataset(str(folder / "assets.extra" / "tf_serving_warmup_requests"))
    warmed = {
        PredictionLog.FromString(record.numpy()).predict_log.request.model_spec.signature_name for record in records
    }
    assert warmed == {"serving_default", "seeded", *["layers"] * (subject[0] == "math")}


def test_the_thin_script_writes_the_next_version_and_keeps_the_old_ones(exported, tmp_path):
    shutil.copytree(exported("sbmg") / "1", tmp_path / "9")
    before = (tmp_path / "9" / "saved_model.pb").read_bytes()
    script = [
        sys.executable,
        ROOT / "export" / "export_savedmodel.py",
        "--model=sbmg_layered",
        f"--export_dir={tmp_path}",
    ]
    result = subprocess.run(script, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == (f"{tmp_path / '10'}\n", "")
    assert {entry.name for entry in tmp_path.iterdir()} == {"9", "10"} and (
        tmp_path / "9" / "saved_model.pb"
    ).read_bytes() == before
    outputs = tf.saved_model.load(str(tmp_path / "10")).signatures["serving_default"](caption=tf.constant(["a 3"]))
    assert outputs["understood"][0] == "digit 3 is still"


def test_the_deployment_configs_parse_and_fit_every_shipped_model(model):
    (served,) = text_format.Parse(
        (ROOT / "export" / "models.config").read_text(), ModelServerConfig()
    ).model_config_list.config
    assert served.name == "ddgan" and f":{served.base_path}:ro" in (ROOT / "export" / "compose.yaml").read_text()
    # tensorflow-serving-api does not ship the BatchingParameters message, whose fields here are all Int64Values.
    lines = [
        line for line in (ROOT / "export" / "batching.config").read_text().splitlines() if not line.startswith("#")
    ]
    batching = {
        name: text_format.Parse(body, Int64Value()).value
        for name, body in (re.fullmatch(r"(\w+) \{(.*)\}", line).groups() for line in lines)
    }
    assert set(batching) == {"max_batch_size", "batch_timeout_micros", "max_enqueued_batches", "num_batch_threads"}
    assert all(batching["max_batch_size"] <= request_limit(model(name).clip_shape) for name in shipped_models())
