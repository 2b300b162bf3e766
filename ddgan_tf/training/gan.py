"""The GAN: one forward pass gives the gradients of the generator and of the critics."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from ddgan_tf.data.pipeline import Batch
from ddgan_tf.networks.generators import build_generator
from ddgan_tf.training import losses
from ddgan_tf.training.games.choice import choose_game
from ddgan_tf.training.plan import Plan


class GAN(keras.Model):
    """Build it in a strategy's scope, and call `train_step` and `penalty_step` through `strategy.run`."""

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.settings = plan.training
        game_type = choose_game(plan.blueprint, plan.critics)
        self.generator = build_generator(plan.blueprint)
        self.game = game_type(self.generator, plan.blueprint, plan.critics)
        # The critics make their weights when they first see something.
        specs = plan.batches(0, tf.distribute.InputContext()).element_spec
        example = {name: tf.zeros([1, *spec.shape[1:]], spec.dtype) for name, spec in specs.items()}
        shown = self.game.real(example, tf.zeros(2, tf.int64))
        for name, reading in self.game.read(shown).items():
            self.game.critics[name](shown.images[name], reading.code)

        critic_side = [*self.game.encoders.values(), *self.game.critics.values()]
        self._critic_weights = [weight for part in critic_side for weight in part.trainable_variables]
        taken = set(map(id, self._critic_weights))
        generator_side = [self.generator, *self.game.helpers]
        self._generator_weights = [
            weight for part in generator_side for weight in part.trainable_variables if id(weight) not in taken
        ]
        self.generator_optimizer = self._optimizer(self._generator_weights)
        self.critic_optimizer = self._optimizer(self._critic_weights)
        self.averaged = [keras.Variable(weight.numpy(), trainable=False) for weight in self.generator.weights]
        self.network_weights = [weight for part in generator_side + critic_side for weight in part.weights]

    def _optimizer(self, weights: Sequence[keras.Variable]) -> keras.Optimizer:
        optimizer = keras.optimizers.Adam(self.settings.learning_rate, *self.settings.adam_betas)
        optimizer.build(weights)
        return optimizer

    def state(self) -> list[keras.Variable]:
        """All that a checkpoint holds."""
        optimizers = self.generator_optimizer.variables + self.critic_optimizer.variables
        return [*self.averaged, *self.network_weights, *optimizers]

    def set_rate(self, share: float) -> None:
        for optimizer in self.generator_optimizer, self.critic_optimizer:
            optimizer.learning_rate.assign(self.settings.learning_rate * share)

    def key(self, step: tf.Tensor) -> tf.Tensor:
        """Noise follows from the seed, the step and the replica: a resumed run needs no random state."""
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        # The pipeline's keys start with the seed itself, which is never negative.
        root = tf.stack([tf.constant(-1 - self.settings.seed, tf.int64), step])
        return tf.random.fold_in(root, tf.cast(replica, tf.int64), alg="philox")

    def train_step(self, batch: Batch, step: tf.Tensor) -> dict[str, tf.Tensor]:
        """Update both sides. Returns figures whose sum over the replicas is their mean."""
        settings, game, key = self.settings, self.game, self.key(step)
        # At full weight from the start, the match rewards drawing each word in only one way.
        match_weight = settings.match_weight * tf.minimum(tf.cast(step + 1, tf.float32) / settings.match_warmup, 1) ** 2
        with tf.GradientTape(persistent=True) as tape:
            real, fake = game.real(batch, key), game.fake(batch, key)
            paid = {"kl": settings.kl_weight * fake.divergence, **fake.losses}
            charged: dict[str, tf.Tensor] = {}
            accuracy: dict[str, tf.Tensor] = {}
            for name, (text, code) in game.read(real).items():
                critic = game.critics[name]
                on_real, on_fake = critic(real.images[name], code), critic(fake.images[name], code)
                charged[name] = losses.critic_loss(settings.loss, on_real.realism, on_fake.realism)
                paid[name] = losses.generator_loss(settings.loss, on_fake.realism)
                passed, fooled = (tf.reduce_mean(tf.cast(v.realism > 0, tf.float32), 1) for v in (on_real, on_fake))
                accuracy |= {f"{name}_critic": (passed + 1 - fooled) / 2, f"generator_on_{name}": fooled}
                if on_real.embedding is not None:
                    batch_texts = _from_all_replicas(code), _from_all_replicas(text)
                    # The critic learns the match on real clips only, so the generator cannot teach it a private code.
                    charged[f"{name}_match"] = losses.match_loss(on_real.embedding, text, *batch_texts)
                    mismatch = losses.match_loss(on_fake.embedding, text, *batch_texts)
                    paid[f"{name}_match"] = match_weight * mismatch
            figures = {
                f"{group}/{name}": tf.nn.compute_average_loss(values)
                for group, terms in {"generator": paid, "critic": charged, "accuracy": accuracy}.items()
                for name, values in terms.items()
            }
            figures["loss/generator"] = tf.add_n([figures[f"generator/{name}"] for name in paid])
            figures["loss/critic"] = tf.add_n([figures[f"critic/{name}"] for name in charged])

        # Both gradients come before either update, because each passes through the other side's weights.
        generator_gradients = tape.gradient(figures["loss/generator"], self._generator_weights)
        critic_gradients = tape.gradient(figures["loss/critic"], self._critic_weights)
        _apply(self.generator_optimizer, generator_gradients, self._generator_weights)
        _apply(self.critic_optimizer, critic_gradients, self._critic_weights)
        return figures

    def penalty_step(self, batch: Batch, step: tf.Tensor) -> dict[str, tf.Tensor]:
        """The gradient penalty, as a critic update of its own that makes up for the steps it skips."""
        settings, game, key = self.settings, self.game, self.key(step)
        real = game.real(batch, key)
        images = {name: real.images[name] for name in game.critics}
        if settings.loss == "wasserstein":
            fakes = game.fake(batch, key).images
            for name, image in images.items():
                mix = tf.random.stateless_uniform([image.shape[0], 1, 1, 1, 1], key + 2)
                images[name] = mix * image + (1 - mix) * fakes[name]
        readings, penalty = game.read(real), 0.0
        with tf.GradientTape() as tape:
            for name, critic in game.critics.items():
                with tf.GradientTape() as inner:
                    inner.watch(images[name])
                    realism = critic(images[name], readings[name].code).realism
                gradients = inner.gradient(realism, images[name])
                per_score = tf.reshape(gradients, [realism.shape[0] * realism.shape[1], -1])
                penalty += tf.nn.compute_average_loss(losses.gradient_penalty(settings.loss, per_score))
            weighted = penalty * settings.penalty_weight * settings.penalty_every
        _apply(self.critic_optimizer, tape.gradient(weighted, self._critic_weights), self._critic_weights)
        return {"critic/penalty": penalty}

    def update_average(self, step: tf.Tensor) -> None:
        """Call this outside the replicas, after their step."""
        # A short memory at first, so that an early model is not mostly its random start.
        age = tf.cast(step, tf.float32)
        decay = tf.minimum(self.settings.average_decay, age / (age + 10))
        for average, weight in zip(self.averaged, self.generator.weights, strict=True):
            average.assign_sub((1 - decay) * (average.value - weight.value))


def _from_all_replicas(values: tf.Tensor) -> tf.Tensor:
    replica = tf.distribute.get_replica_context()
    return values if replica.num_replicas_in_sync == 1 else replica.all_gather(values, axis=0)


def _apply(optimizer: keras.Optimizer, gradients: list[tf.Tensor | None], weights: list[keras.Variable]) -> None:
    # A head that the settings leave unused has no gradient. Embeddings are small, so theirs are made dense.
    pairs = zip(gradients, weights, strict=True)
    optimizer.apply_gradients(
        [(tf.convert_to_tensor(gradient), weight) for gradient, weight in pairs if gradient is not None]
    )
