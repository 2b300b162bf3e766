"""`ddgan train` as one worker of test_slow.py. It first prints a hash of the weights that it ends with."""

from ddgan_tf.cli.main import main
from ddgan_tf.files import content_hash
from ddgan_tf.training.loop import Trainer

run = Trainer.run


def run_and_report(self, stop_after):
    run(self, stop_after)
    print(content_hash(b"".join(weight.numpy().tobytes() for weight in self.gan.state().values())))


Trainer.run = run_and_report
main()
