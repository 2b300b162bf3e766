# TF-Serving with this folder's configs. Mount the folder that `ddgan export` wrote at /models/ddgan.
# Exports load on TensorFlow 2.19.1 to 2.21. The image is for x86-64 only.
ARG SERVING_VERSION=latest
FROM tensorflow/serving:${SERVING_VERSION}

# oneDNN is off by default on AMD CPUs, where convolutions are then much slower.
ENV TF_ENABLE_ONEDNN_OPTS=1
COPY models.config batching.config /config/
CMD ["--model_config_file=/config/models.config", "--enable_batching", "--batching_parameters_file=/config/batching.config"]
