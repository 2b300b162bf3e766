"""Load an export as TF-Serving does, in a process that never imports ddgan_tf: FOLDER OUT.npz CAPTION..."""

import sys

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401

folder, out, *captions = sys.argv[1:]
with tf.compat.v1.Session(graph=tf.Graph()) as session:
    signatures = tf.compat.v1.saved_model.load(session, ["serve"], folder).signature_def

    def call(name, **inputs):
        signature = signatures[name]
        feeds = {signature.inputs[key].name: value for key, value in inputs.items()}
        return session.run({key: output.name for key, output in signature.outputs.items()}, feeds)

    seeded, fresh = (
        call("seeded", caption=captions, seed=range(len(captions))),
        call("serving_default", caption=captions),
    )
    replayed = call("seeded", caption=captions, seed=fresh["seed"])
assert "ddgan_tf" not in sys.modules
np.savez(
    out,
    video=seeded["video"],
    refused=seeded["error"] != b"",
    fresh=fresh["video"],
    seeds=fresh["seed"],
    replayed=replayed["video"],
)
