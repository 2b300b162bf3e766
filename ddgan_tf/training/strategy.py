"""Where training runs: on this machine's devices, or on the workers that `TF_CONFIG` names."""

import os

import tensorflow as tf

from ddgan_tf.errors import UserError


def make_strategy(cpu_replicas: int = 1) -> tf.distribute.Strategy:
    """Call this before any other TensorFlow op: devices and clusters are fixed when TensorFlow starts."""
    if os.environ.get("TF_CONFIG"):
        try:
            return tf.distribute.MultiWorkerMirroredStrategy()
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"TF_CONFIG does not describe a cluster: {error}") from error
    if cpu_replicas > 1:
        (cpu,) = tf.config.list_physical_devices("CPU")
        tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * cpu_replicas)
        return tf.distribute.MirroredStrategy([f"CPU:{index}" for index in range(cpu_replicas)])
    return tf.distribute.MirroredStrategy()
