"""`python train.py --flagfile=configs/sbmg.cfg` is `ddgan train`."""

import sys

from ddgan_tf.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
