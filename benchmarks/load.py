"""Load on a gRPC server of this machine: python benchmarks/load.py [MODEL] [SECONDS]

16 clients send one caption a request, a tenth of them bad. Every reply is checked against a local clip.
"""

import json
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from captions import captions_for
from processes import memory, serving

import ddgan_tf
from ddgan_tf.serving.client import Client
from ddgan_tf.serving.export import export

CLIENTS, CASES = 16, 200


def measure(name: str, seconds: float) -> dict[str, float]:
    model = ddgan_tf.load(name)
    captions = [text if case % 10 else f"{case} + 1 = 0" for case, text in enumerate(captions_for(name, CASES))]
    expected = [row for batch in model.batches(captions, range(CASES)) for row in zip(*batch, strict=True)]

    with tempfile.TemporaryDirectory() as base:
        export(model, Path(base))
        with serving("serve", f"--export_dir={base}") as (server, address), ThreadPoolExecutor(CLIENTS) as pool:
            deadline = time.monotonic() + seconds

            def hammer(number: int) -> list[tuple[float, bool]]:
                client, choose, replies = Client(address), random.Random(number), []
                while (start := time.monotonic()) < deadline:
                    case = choose.randrange(CASES)
                    (video,), *texts = client.draw([captions[case]], [case])  # A lost reply raises.
                    elapsed, (clip, *wanted) = time.monotonic() - start, expected[case]
                    is_same = (np.maximum(video, clip) - np.minimum(video, clip)).max() <= 1
                    replies.append((elapsed, is_same and [text for (text,) in texts] == wanted))
                return replies

            work, sizes = pool.map(hammer, range(CLIENTS)), []
            for _ in range(4):
                time.sleep(seconds / 4)
                sizes.append(memory(server, "VmRSS"))
            latency, right = np.array([reply for replies in work for reply in replies]).T
    return {
        "replies": len(right),
        "wrong": int((right == 0).sum()),
        "replies_per_second": round(len(right) / seconds),
        "p50_ms": round(1000 * np.percentile(latency, 50), 1),
        "p99_ms": round(1000 * np.percentile(latency, 99), 1),
        "early_mb": round(sizes[0]),
        "late_mb": round(sizes[-1]),
    }


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1] if sys.argv[1:] else "tbmg", float(sys.argv[2]) if sys.argv[2:] else 60)))
