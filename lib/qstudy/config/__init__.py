"""The models of `config.yaml`, and its validation."""
