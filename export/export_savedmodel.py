"""`python export/export_savedmodel.py --model=M --export_dir=BASE` is `ddgan export`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # It also runs in a checkout that is not installed.
    from ddgan_tf.cli.main import main

    main(["export", *sys.argv[1:]])
