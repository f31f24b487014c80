"""Writes sunspots.csv: the yearly sunspot numbers that come with statsmodels."""

from statsmodels.datasets import sunspots

table = sunspots.load_pandas().data.astype({"YEAR": int})
table.to_csv("sunspots.csv", header=["year", "spots"], index=False)
