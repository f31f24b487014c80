"""The models: a file for each in networks/ or estimators/, and what they are made of."""
