"""The only place that reads flags. Commands import TensorFlow late, so that help and mistakes are quick."""
