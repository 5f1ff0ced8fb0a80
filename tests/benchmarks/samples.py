"""Tiny made-up data for the benchmark harness."""

import json

import numpy as np
import pandas as pd

from benchmarks import (
    datasets,
    sources,
)
from benchmarks.recipes import Recipe, Shape

ARFF = b"""% It's a comment, with @data in it.
@relation toy
@attribute 'id' integer
@attribute code\t{01, 1}
@attribute 'colour' { 'pale pink', NA}
@attribute size real [0.0, 9.0]
@attribute class {'<50', b, c}
@data
%
1,01,'pale pink',1.5,'<50'
2, 1, NA, ?, b
3,1,?,3,'<50'

4,1,NA,4,c
5,01,NA,005,b
6,?,NA,6,b
%
"""


TOY = Recipe(
    "A. Nonymous",
    Shape(rows=5, columns=3, categorical=2, classes=2, largest_class=3),
    lambda: sources.arff(sources.github("owner/name/commit", "toy.arff")),
    drop="id",
    codes="code",
)


def write_set(folder, frame, name="toy", **entry):
    folder.mkdir()
    frame.to_csv(folder / f"{name}.csv.gz", index=False)
    (folder / "index.json").write_text(json.dumps({name: entry}))


def write_generated(folder, n_rows, name="toy"):
    X, y = datasets.make_table(n_rows, 4)
    write_set(folder, pd.DataFrame(X).assign(target=y), name, categorical=[])
    return X.astype(np.float32), y
