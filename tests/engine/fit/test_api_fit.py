import json

import numpy as np
import pytest

from engine import api
from engine.storage.export import json_text

COLUMNS = {"price": [10, 12.5, 15], "visitors": np.full(3, 900), "sales": (400, 300, 190)}


def test_columns_give_what_their_file_gives(fitted):
    rows = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]
    printed = json.loads(json_text(fitted(rows, unit_cost="4", where=["price>1"]).as_data()))
    result = api.fit(COLUMNS, unit_cost=4, where="price>1", sheet=None)
    assert result == printed
    assert (result.scenario.prices, result.scenario.unit_cost) == ([10, 12.5, 15], 4)


@pytest.mark.parametrize(("log", "study"), [("offers", "bandit"), ("bookings", "airfare")])
def test_a_path_is_fitted(log, study):
    result = api.fit(f"sample-{log}")
    assert result["study"] == result.scenario.study == study


@pytest.mark.parametrize(
    ("log", "options", "words"),
    [
        (COLUMNS, {"unitcost": 3}, "Did you mean unit_cost"),
        (COLUMNS | {"sales": [1]}, {}, "sales has 1"),
        (COLUMNS | {"price": [1, None, float("nan")]}, {}, "row 3: price is empty.*1 more"),
        ([1, 2], {}, "a dict of lists"),
        ({}, {}, "is empty"),
    ],
)
def test_bad_input_names_its_cause(log, options, words):
    with pytest.raises(api.InputError, match=words):
        api.fit(log, **options)
