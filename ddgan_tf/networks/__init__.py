"""The Keras networks, written in `keras.ops`."""
