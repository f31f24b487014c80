"""The `datasets` section."""

from typing import ClassVar, Literal

from pydantic import Field

from qstudy.config.base import Section


class Digits(Section):
    """scikit-learn's 1,797 handwritten digits, of 8 x 8 pixels. They need no download."""

    kind: Literal["digits"] = Field(description="The kind of data set.")

    column_count: ClassVar[int] = 64
    row_count: ClassVar[int] = 1797
    class_count: ClassVar[int] = 10
    columns_share_a_unit: ClassVar[bool] = True
    credit: ClassVar[str] = (
        "Optical Recognition of Handwritten Digits (E. Alpaydin and C. Kaynak, 1998), "
        "as shipped with scikit-learn"
    )


BUILTIN_DATASETS = {"digits": Digits(kind="digits")}
