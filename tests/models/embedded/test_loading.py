from types import SimpleNamespace

import pytest
from huggingface_hub.errors import DryRunError, LocalEntryNotFoundError

from longlook import InputError, events
from longlook.models import embedded
from longlook.models.embedded import hub
from longlook.models.embedded.defaults import SMALL_MODEL, default_for


@pytest.mark.parametrize(
    ("gigabytes", "name"),
    [
        (0, SMALL_MODEL),
        (3, SMALL_MODEL),
        (7.5, "Qwen/Qwen3.5-0.8B"),
        (15, "Qwen/Qwen3.5-2B"),
        (23, "Qwen/Qwen3.5-4B"),
        (79, "Qwen/Qwen3.5-9B"),
        (140, "Qwen/Qwen3.5-27B"),
    ],
)
def test_the_default_takes_at_most_half_of_the_free_memory(gigabytes, name):
    assert default_for(gigabytes * 1e9) == name


def test_a_download_is_announced_with_its_size_before_it_starts(monkeypatch, tmp_path):
    happened = []

    def download(name, local_files_only=False, dry_run=False, **_):
        if local_files_only:
            raise LocalEntryNotFoundError("not here")
        if dry_run:
            return [
                SimpleNamespace(filename="model.safetensors", file_size=2_030_000_000, will_download=True)
            ]
        happened.append("download")
        return tmp_path

    monkeypatch.setattr(hub, "snapshot_download", download)
    with events.listen(lambda event: happened.append(event.data["text"])):
        assert hub.fetch("maker/model").folder == tmp_path
    assert happened == ["Downloading maker/model (2.0 GB). This happens once.", "download"]


def test_an_unknown_model_names_the_cure(monkeypatch):
    def download(name, local_files_only=False, **_):
        raise LocalEntryNotFoundError("not here") if local_files_only else DryRunError("no such repository")

    monkeypatch.setattr(hub, "snapshot_download", download)
    with pytest.raises(InputError, match=r"Cannot find the model 'maker/typo'.*--model local:"):
        embedded.open_embedded("maker/typo")


def test_a_missing_folder_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(InputError, match="not a model's folder"):
        embedded.open_embedded(str(tmp_path / "nowhere"))


def test_a_text_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(InputError, match="Cannot load"):
        embedded.open_embedded(str(tmp_path))


def test_a_missing_extra_names_the_command(monkeypatch):
    monkeypatch.setattr("longlook.extras.find_spec", lambda package: package != "torch")
    with pytest.raises(InputError, match=r'pip install "\.\[local\]"'):
        embedded.open_embedded(None)
