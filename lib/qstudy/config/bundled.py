"""Small data sets that come with scikit-learn."""

from typing import Literal

from pydantic import Field

from qstudy.config.data_forms import KIND, Builtin, Extent

_SHIPPED = "as shipped with scikit-learn"


class Bundled(Builtin):
    form, reader, has_held_out_rows, is_extent_exact = "table", "bundled", False, True

    kind: str


class Digits(Bundled):
    """1,797 handwritten digits, of 8 x 8 pixels."""

    kind: Literal["digits"] = Field(description=KIND)

    extent, class_names = Extent(1797, 64), tuple("0123456789")
    class_sizes = (178, 182, 177, 183, 181, 182, 181, 179, 174, 180)
    credit = (
        f"Optical Recognition of Handwritten Digits (E. Alpaydin and C. Kaynak, 1998), {_SHIPPED}"
    )


class BreastCancer(Bundled):
    """569 breast masses, with 30 measurements of their cells' nuclei."""

    kind: Literal["breast_cancer"] = Field(description=KIND)

    extent, class_names, class_sizes = Extent(569, 30), ("malignant", "benign"), (212, 357)
    credit = (
        "Breast Cancer Wisconsin, Diagnostic (W. H. Wolberg, W. N. Street and O. L. Mangasarian, "
        f"1995), {_SHIPPED}"
    )


class Diabetes(Bundled):
    """442 patients, with 10 measurements and the progress of their disease after a year."""

    kind: Literal["diabetes"] = Field(description=KIND)

    extent, tasks = Extent(442, 10), ("regression",)
    credit = f"Diabetes (B. Efron, T. Hastie, I. Johnstone and R. Tibshirani, 2004), {_SHIPPED}"


class Wine(Bundled):
    """178 wines of three cultivators, with 13 chemical measurements."""

    kind: Literal["wine"] = Field(description=KIND)

    extent, class_sizes = Extent(178, 13), (59, 71, 48)
    class_names = ("class_0", "class_1", "class_2")
    credit = f"Wine recognition (M. Forina et al.; UCI Machine Learning Repository), {_SHIPPED}"


class Iris(Bundled):
    """150 flowers of three species, with 4 measurements."""

    kind: Literal["iris"] = Field(description=KIND)

    extent, class_sizes = Extent(150, 4), (50, 50, 50)
    class_names = ("setosa", "versicolor", "virginica")
    credit = f"Iris (R. A. Fisher, 1936), {_SHIPPED}"
