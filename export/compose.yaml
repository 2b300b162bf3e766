# EXPORT_DIR=$PWD/served docker compose -f export/compose.yaml up
services:
  ddgan:
    build: .
    ports:
      - "127.0.0.1:8500:8500" # gRPC
      - "127.0.0.1:8501:8501" # REST
    volumes:
      - "${EXPORT_DIR:?set it to the folder that ddgan export wrote}:/models/ddgan:ro"
