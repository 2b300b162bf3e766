"""The GAN: one forward pass gives the gradients of the generator and of the critics."""

import keras
import tensorflow as tf

from ddgan_tf.data.pipeline import Batch
from ddgan_tf.networks.weights import named_weights
from ddgan_tf.settings import TrainingSettings
from ddgan_tf.training.adam import FusedAdam
from ddgan_tf.training.determinism import ordered_gradients
from ddgan_tf.training.losses import batch_mean, gradient_penalty
from ddgan_tf.training.muon import Muon
from ddgan_tf.training.noise import Noise
from ddgan_tf.training.objective import Objective

Variables = dict[str, keras.Variable]


class GAN(keras.Model):
    """Build it in a strategy's scope, and call `train_step` and `penalty_step` through `strategy.run`, traced."""

    def __init__(self, objective: Objective, settings: TrainingSettings) -> None:
        super().__init__()
        self.objective, self.settings, self.generator = objective, settings, objective.generator
        critic_side = {"text_encoder": objective.text_encoder} | {
            f"{name}_critic": critic for name, critic in objective.critics.items()
        }
        # The paper's generator shares the critics' text encoder. It is named once, and the critics train it.
        everything = named_weights({"generator": self.generator, **objective.helpers, **critic_side})
        first_names = {id(weight): name for name, weight in reversed(everything.items())}
        self.network_weights = {name: weight for name, weight in everything.items() if first_names[id(weight)] == name}
        critics_own = set(map(id, named_weights(critic_side).values()))
        self.sides: dict[str, Variables] = {"generator": {}, "critic": {}}
        for name, weight in self.network_weights.items():
            if weight.trainable:
                self.sides["critic" if id(weight) in critics_own else "generator"][name] = weight
        kinds = {"generator": Muon if settings.optimizer == "muon" else FusedAdam, "critic": FusedAdam}
        self.optimizers = {side: kind(settings.learning_rate, *settings.adam_betas) for side, kind in kinds.items()}
        for side, weights in self.sides.items():
            self.optimizers[side].build(list(weights.values()))
        self.averaged = {
            name: keras.Variable(weight.numpy(), trainable=False)
            for name, weight in named_weights(self.generator).items()
        }

    def state(self) -> Variables:
        """All that a checkpoint holds."""
        state = {f"average/{name}": average for name, average in self.averaged.items()} | self.network_weights
        for side, weights in self.sides.items():
            state[f"{side}_optimizer/iterations"], _, *moments = self.optimizers[side].variables
            names = [f"{moment}/{name}" for name in weights for moment in ("momentum", "velocity")]
            state |= zip(names, moments, strict=True)
        return state

    def set_rate(self, share: float) -> None:
        for optimizer in self.optimizers.values():
            optimizer.learning_rate.assign(self.settings.learning_rate * share)

    def _noise(self, batch: Batch, step: tf.Tensor) -> Noise:
        return Noise(self.settings.seed, step, batch["tokens"].shape[0])

    def train_step(self, batch: Batch, step: tf.Tensor, critic_share: tf.Tensor | None) -> dict[str, tf.Tensor]:
        """Update both sides. Returns figures whose sum over the replicas is their mean."""
        # At full weight from the start, the match rewards drawing each word in only one way.
        match_share = tf.minimum(tf.cast(step + 1, tf.float32) / self.objective.settings.match_warmup, 1) ** 2
        losses = self.objective.losses(batch, self._noise(batch, step), critic_share, match_share)
        figures: dict[str, tf.Tensor] = {}
        gradients = {}
        for group in "generator", "critic", "accuracy":
            terms = getattr(losses, group)
            means = {f"{group}/{name}": batch_mean(values) for name, values in terms.items()}
            figures |= means
            if means and group in self.sides:
                figures[f"loss/{group}"] = sum(means.values())
                gradients[group] = self._gradients(group, figures[f"loss/{group}"])
        # Both gradients come before either update, because each passes through the other side's weights.
        for side, own in gradients.items():
            self._apply(side, own)
        return figures

    def penalty_step(self, batch: Batch, step: tf.Tensor, critic_share: tf.Tensor) -> dict[str, tf.Tensor]:
        """The gradient penalty, as a critic update of its own that makes up for the steps it skips."""
        objective, settings, noise = self.objective, self.objective.settings, self._noise(batch, step)
        mixed = {}
        if settings.loss == "wasserstein":
            fakes = objective.losses(batch, noise, critic_share, tf.ones([])).fakes
            for name, real in objective.real(batch, noise).images.items():
                share = tf.reshape(noise.uniform("mix", real.shape[0] // noise.clips), [-1, 1, 1, 1, 1])
                mixed[name] = share * real + (1 - share) * fakes[name]
        shown, penalty = objective.real(batch, noise), 0.0
        for name, critic in objective.critics.items():
            images = mixed.get(name, shown.images[name])
            realism = critic(images, shown.code).realism
            per_score = tf.reshape(ordered_gradients(realism, [images])[0], [realism.shape[0] * realism.shape[1], -1])
            penalty += batch_mean(gradient_penalty(settings.loss, per_score))
        self._apply("critic", self._gradients("critic", penalty * settings.penalty_weight * settings.penalty_every))
        return {"critic/penalty": penalty}

    def _gradients(self, side: str, loss: tf.Tensor) -> dict[str, tf.Tensor]:
        gradients = zip(
            self.sides[side],
            ordered_gradients(loss, [weight.value for weight in self.sides[side].values()]),
            strict=True,
        )
        # A layer that the settings leave unused has no gradient.
        return {name: gradient for name, gradient in gradients if gradient is not None}

    def _apply(self, side: str, gradients: dict[str, tf.Tensor]) -> None:
        dense = list(gradients.values())
        if side == "generator" and (limit := self.objective.max_gradient_norm):
            # The limit is on the whole batch's gradient. Keras's own would be on each replica's.
            replica = tf.distribute.get_replica_context()
            norm = tf.linalg.global_norm(replica.all_reduce("SUM", dense))
            dense = [gradient * (limit / tf.maximum(norm, limit)) for gradient in dense]
        self.optimizers[side].apply(dense, [self.sides[side][name] for name in gradients])

    def update_average(self, step: tf.Tensor) -> None:
        """Call this outside the replicas, after their step."""
        # A short memory at first, so that an early model is not mostly its random start.
        age = tf.cast(step, tf.float32)
        decay = tf.minimum(self.settings.average_decay, age / (age + 10))
        for name, average in self.averaged.items():
            average.assign_sub((1 - decay) * (average.value - self.network_weights[f"generator/{name}"].value))
