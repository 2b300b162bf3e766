"""Starting TensorFlow."""

import gc
import os
import sys
from pathlib import Path


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_tensorflow(for_training: bool = False) -> None:
    """For a command, which has the process to itself."""
    if "tensorflow" in sys.modules:
        return
    if for_training:
        # A step is many small ops. Running two at once is faster than splitting each between all the cores.
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(max(usable_cores() // 2, 1)))
    # What the import makes lasts until the end, and searching it for garbage takes a quarter of a short command.
    gc.disable()
    import_tensorflow()
    gc.freeze()
    gc.enable()


def import_tensorflow() -> None:
    """Without its start-up notices, which it prints before it reads any log level."""
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            import tensorflow as tf

            tf.config.list_physical_devices()
    finally:
        os.dup2(saved, 2)
        os.close(saved)
    tf.get_logger().setLevel("ERROR")
    from absl import logging

    logging.set_verbosity(logging.ERROR)
