from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the evaluation data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def samples():
    """The folder of freely licensed photos that scikit-image ships."""
    import skimage.data

    return Path(skimage.data.__file__).parent


@pytest.fixture(scope="session")
def checker():
    from seesay import Checker

    return Checker()
