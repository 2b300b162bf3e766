# TF-Serving with this folder's configs. Mount the folder that `ddgan export` wrote at /models/ddgan.
# The image must be at least as new as the TensorFlow that made the export.
ARG SERVING_VERSION=latest
FROM tensorflow/serving:${SERVING_VERSION}

# oneDNN is off by default on AMD CPUs, where convolutions are then much slower.
ENV TF_ENABLE_ONEDNN_OPTS=1
COPY models.config batching.config /config/
CMD ["--model_config_file=/config/models.config", "--enable_batching", "--batching_parameters_file=/config/batching.config"]
