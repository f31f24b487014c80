"""Writes tumours.csv: scikit-learn's breast cancer table, cut to 10 % malignant rows."""

from sklearn.datasets import load_breast_cancer

table = load_breast_cancer(as_frame=True).frame
table["diagnosis"] = table.pop("target").map({0: "malignant", 1: "benign"})
malignant = table[table["diagnosis"] == "malignant"]
table.drop(malignant.sample(len(malignant) - 40, random_state=0).index).to_csv(
    "tumours.csv", index=False
)
