"""`qstudy.TorchLayer`."""
