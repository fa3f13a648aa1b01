import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def reference():
    """The folder of reference answers, which lies beside the checkout."""
    if not (SHARED / "reference").is_dir():
        if os.environ.get("CI"):
            pytest.fail(f"{SHARED} is missing, and CI must run the reference cases")
        pytest.skip("the reference answers are not beside this checkout")
    return SHARED / "reference"


@pytest.fixture
def rng():
    return np.random.default_rng(2027)


@pytest.fixture
def houses(rng):
    """Numbers, text and weights. The price depends on area, rooms and district."""
    n = 120
    frame = pd.DataFrame(
        {
            "area": rng.uniform(30, 200, n),
            "rooms": rng.integers(1, 7, n),
            "district": rng.choice(["north", "east", "west"], n),
            "age": rng.uniform(1, 90, n),
            "noise": rng.standard_normal(n),
            "w": rng.uniform(0.5, 2, n),
        }
    )
    premium = frame["district"].map({"north": 0, "east": 40, "west": -30})
    frame["price"] = 200 + 2 * frame["area"] + 15 * frame["rooms"] + premium + rng.normal(0, 12, n)
    return frame
