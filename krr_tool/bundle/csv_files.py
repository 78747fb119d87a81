"""The columns of a bundle's two CSV files."""

import numpy as np

from krr_tool.render.blocks import Column
from krr_tool.render.sheets.rows import actual_values
from krr_tool.results import Result
from krr_tool.runtime.arrays import holds_labels

_MOST_INPUT_ROWS = 10_000


def csv_files(result: Result) -> dict[str, list[Column]]:
    data, first = result.data, slice(_MOST_INPUT_ROWS)
    features = [Column(name, name, values[first]) for name, values in data.features.items()]
    return {
        "predictions.csv": _predictions(result),
        "model_inputs.csv": [Column("row", "row", data.rows[first]), *features],
    }


def _predictions(result: Result) -> list[Column]:
    data, cv, outputs = result.data, result.cv, result.outputs
    blank = np.full(len(data), np.nan)
    split = np.array(["train", "test"], dtype=object)[
        np.isin(np.arange(len(data)), result.test).astype(np.intp)
    ]
    numbers = np.array(["", *map(str, range(1, len(cv.folds) + 1))], dtype=object) if cv else None
    columns = {
        "row": data.rows,
        "split": split,
        "fold": numbers[cv.fold_of_row] if cv and numbers is not None else blank,
        "actual": actual_values(data),
        "predicted": outputs["predicted"],
        "cv_predicted": cv.outputs["predicted"] if cv else blank,
    }
    if not data.classes:
        columns |= {name: outputs.get(name, blank) for name in ("lower", "upper")}
    for name in outputs:
        if name.startswith("score"):
            columns |= {name: outputs[name], f"cv_{name}": cv.outputs[name] if cv else blank}
    if "probability" in outputs:
        columns["probability"] = outputs["probability"]
    return [
        Column(
            name,
            name,
            values,
            unit=0 if name in ("row", "actual") or holds_labels(values) else result.target_sd,
        )
        for name, values in columns.items()
    ]
