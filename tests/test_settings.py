import pytest

from longlook.errors import InputError
from longlook.paths import config_file
from longlook.settings import load_settings, save_default

SAVED = (
    'model = "mine"\nbase_url = "http://box.invalid/v1"\napi_key = "secret"\ninput_price = 1\ncache_gb = 5\n'
)


def test_flags_beat_variables_which_beat_the_file(monkeypatch):
    config_file().write_text("cache_gb = 1\nconcurrency = 1\nmax_pictures = 1")
    monkeypatch.setenv("LONGLOOK_CACHE_GB", "2")
    monkeypatch.setenv("LONGLOOK_CONCURRENCY", "2")
    monkeypatch.setenv("LONGLOOK_MAX_PICTURES", "")
    settings = load_settings(cache_gb=3, concurrency=None)
    assert (settings.cache_gb, settings.concurrency, settings.max_pictures) == (3, 2, 1)


@pytest.mark.parametrize("flags", [{}, {"model": "mine"}, {"base_url": "http://box.invalid/v1"}])
def test_the_saved_model_keeps_its_address_and_key(flags):
    config_file().write_text(SAVED)
    settings = load_settings(**flags)
    assert (settings.base_url, settings.api_key.get_secret_value()) == ("http://box.invalid/v1", "secret")


@pytest.mark.parametrize(
    ("flags", "model", "base_url"),
    [
        ({"model": "openai:gpt-4.1"}, "openai:gpt-4.1", None),
        ({"base_url": "http://other.invalid"}, "mine", "http://other.invalid"),
    ],
)
@pytest.mark.parametrize("source", ["file", "variables"])
def test_what_describes_one_endpoint_does_not_follow_to_another(monkeypatch, source, flags, model, base_url):
    if source == "file":
        config_file().write_text(SAVED)
    else:
        for name, value in (line.split(" = ") for line in SAVED.splitlines()):
            monkeypatch.setenv(f"LONGLOOK_{name.upper()}", value.strip('"'))
    settings = load_settings(**flags)
    assert (settings.model, settings.base_url) == (model, base_url)
    assert (settings.api_key, settings.input_price, settings.cache_gb) == (None, None, 5)


@pytest.mark.parametrize("model", [None, "local:some/model"])
def test_an_address_needs_a_hosted_model(model):
    with pytest.raises(InputError, match="Add --model"):
        load_settings(model=model, base_url="http://box.invalid")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_file_may_come_from_windows(encoding):
    config_file().write_bytes('# café\r\nmodel = "local:C:/Modèles/a"\r\n'.encode(encoding))
    assert load_settings().model == "local:C:/Modèles/a"


def test_another_encoding_is_refused_rather_than_guessed():
    config_file().write_text('model = "local:Modèles"', encoding="utf-16")
    with pytest.raises(InputError, match="Save it again as UTF-8"):
        load_settings()


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("api_key = secret", "not readable TOML"),
        ('base-url = "x"', "Did you mean base_url"),
        ("api_key = ['secret']", "api_key"),
        ("input_price = nan", "input_price"),
        ("max_pictures = 0", "max_pictures.*config.toml"),
    ],
)
def test_a_bad_file_is_named_without_its_values(text, cure):
    config_file().write_text(text)
    with pytest.raises(InputError, match=cure) as caught:
        load_settings()
    assert "secret" not in str(caught.value)


def test_saving_replaces_the_old_endpoint_and_keeps_the_rest(monkeypatch):
    config_file().write_text(f"# my notes\n{SAVED}")
    monkeypatch.setenv("LONGLOOK_API_KEY", "another-secret")
    save_default(load_settings(model="theirs", base_url="http://other.invalid", max_pictures=4))
    assert config_file().read_text().splitlines() == [
        "# my notes",
        'model = "theirs"',
        'base_url = "http://other.invalid"',
        "cache_gb = 5",
        "max_pictures = 4",
    ]


def test_saving_the_same_endpoint_keeps_a_key_that_the_user_wrote():
    config_file().write_text(SAVED)
    save_default(before := load_settings())
    assert load_settings() == before
