from types import SimpleNamespace

import pytest

pytest.importorskip("trl")

from longlook.training.pipeline import questions_of, run_recipe
from tests.training.support import quick


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A few steps of every stage: enough to learn the format, and no more."""
    out, recipe = tmp_path_factory.mktemp("trained"), quick()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LONGLOOK_HOME", str(tmp_path_factory.mktemp("home")))
        result = run_recipe(recipe, out)
    return SimpleNamespace(out=out, result=result, items=questions_of(recipe, out)[0])


@pytest.fixture(scope="session")
def items(tmp_path_factory):
    return questions_of(quick("lamps.train=8"), tmp_path_factory.mktemp("lamps"))[0]
