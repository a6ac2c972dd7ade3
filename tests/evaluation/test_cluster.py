import os
import signal
from importlib.util import find_spec

import psutil
import pytest

import longlook
from longlook import InputError
from longlook.evaluation import evaluate, indexing
from longlook.models import embedded
from tests.evaluation.loopback_ray import two_nodes
from tests.evaluation.support import about, stored
from tests.fakes import FakeModel, FakeSearchModel, names_the_colour

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")


@pytest.fixture(scope="module")
def address():
    with two_nodes() as address:
        yield address


def outcomes(folder):
    return sorted((r["id"], r["strategy"], r["choice"], r["evidence"], r["paid"]) for r in stored(folder))


def test_two_nodes_agree_with_one_process_though_a_worker_is_killed(address, clips, tmp_path):
    items = [about(path, f"{colour}{n}", colour) for colour, path in clips.items() for n in range(4)]
    strategies, seen = ["uniform:frames=4", "uniform:frames=1"], tmp_path / "nodes"
    seen.mkdir()

    def dies_once(request):
        import ray

        (seen / ray.get_runtime_context().get_node_id()).touch()
        if "blue2" in request.messages[0].text and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return names_the_colour(request)

    alone = evaluate(items, tmp_path / "alone", strategies, FakeModel(names_the_colour))
    evaluate(items, tmp_path / "spread", strategies, FakeModel(dies_once), ray=address, concurrency=2)
    assert [figures["accuracy"] for figures in alone.values()] == [1, 0]
    assert outcomes(tmp_path / "spread") == outcomes(tmp_path / "alone")
    assert len(list(seen.iterdir())) == 2 and (tmp_path / "killed").exists()


def test_an_index_built_on_the_cluster_is_there_for_find(address, clips, search_model, monkeypatch):
    class WithFakeSearch(indexing.Indexer):
        def __init__(self):
            embedded.open_search_model = FakeSearchModel

    monkeypatch.setattr(indexing, "Indexer", WithFakeSearch)
    folder = clips["red"].parent
    assert indexing.build_index_on(address, folder, start=0, end=None, coarse=False, max_seconds=None) == [
        (0, 120)
    ]
    assert longlook.find(folder, "green")[0].video == clips["green"]
    assert search_model.embedded == 0


def test_the_test_cluster_keeps_to_loopback(address):
    sockets = [s for child in psutil.Process().children(recursive=True) for s in child.net_connections()]
    assert {s.laddr.ip.removeprefix("::ffff:") for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


def test_no_cluster_is_ever_started(address, clips, tmp_path):
    with pytest.raises(InputError, match="names no cluster"):
        evaluate([about(clips["red"], "q")], tmp_path, ["blind"], FakeModel(str), ray="nowhere")
