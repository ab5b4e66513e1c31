"""`params.yaml`, the DVC stages and the command line."""
