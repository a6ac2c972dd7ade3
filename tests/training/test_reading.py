"""Recipes, and the records that the authors released."""

import json
import subprocess
import sys

import pytest
from PIL import Image

from longlook.errors import InputError
from longlook.training.episodes.data import to_messages
from longlook.training.episodes.sharegpt import read_episodes
from longlook.training.learning.grpo import grpo_arguments
from longlook.training.questions import read_questions
from longlook.training.recipe import Recipe, load_recipe


def write(path, value):
    path.write_text(json.dumps(value))
    return path


@pytest.fixture
def released(tmp_path):
    (tmp_path / "v.mp4").touch()
    record = {"videos": ["v.mp4"], "data_source": "longvideo-reason"}
    closed = {"problem": "<image>Who wins?\nA. Plan B. Then C\nB. Red\nC. Blue", "solution": "B."}
    opened = {"problem": "<image>Why?", "solution": "Rain", "extra_info": {"answer_type": "open_ended"}}
    return write(tmp_path / "rl.json", [record | closed, *[record | opened] * 3])


def test_released_rl_records(released):
    closed, opened, *_ = read_questions(released)
    assert (closed.question, closed.answer) == ("Who wins?", "B")
    assert closed.options == ("Plan B. Then C", "Red", "Blue")
    assert (opened.question, opened.options, opened.answer) == ("Why?", (), "Rain")


@pytest.mark.parametrize(
    ("share", "numbers"), [("all", "1234"), ("first:1", "1"), ("end:50%", "34"), ("end:9", "1234")]
)
def test_a_list_of_files_with_shares(released, share, numbers):
    listing = released.with_name("mix.yaml")
    listing.write_text(f"datasets:\n  - json_path: rl.json\n    sampling_strategy: {share}\n")
    assert [item.id for item in read_questions(listing)] == [f"rl-{number}" for number in numbers]


def test_released_options_may_be_out_of_order(released):
    record = {"problem": "<image>Who?\nB. Red  \nA. Blue \nC. Pink", "solution": "B", "videos": ["v.mp4"]}
    (item,) = read_questions(write(released, [record]))
    assert (item.question, item.lettered[item.answer]) == ("Who?", "Red")


def test_a_missing_video_is_refused_before_training(released):
    released.with_name("v.mp4").unlink()
    with pytest.raises(InputError, match="--videos"):
        read_questions(released)


def test_released_sft_records(tmp_path):
    Image.new("L", (8, 6)).save(tmp_path / "f.png")
    turns = [("system", "Zoom."), ("user", "<frame0_time0.00s><image>Why?"), ("assistant", "\nSo.\n")]
    record = {"messages": [{"role": role, "content": text} for role, text in turns], "images": ["f.png"]}
    older = {"conversations": [{"from": "human", "value": turns[1][1]}, {"from": "gpt", "value": "So."}]}
    older |= {"system": "Zoom.", "images": ["f.png"]}
    for row in read_episodes(write(tmp_path / "sft.json", [record, older])):
        rules, asked, said = to_messages(row)
        label, picture, question = asked.parts
        assert (rules.text, label, question, said.text) == ("Zoom.", "<frame0_time0.00s>", "Why?", "So.")
        assert (picture.image.mode, picture.image.size) == ("RGB", (8, 6))

    for change, problem in (
        ({"images": []}, "record 2: .*1 <image> marks for 0"),
        ({"images": ["lost.png"]}, "no picture"),
        ({"messages": record["messages"][:2]}, "assistant last"),
    ):
        with pytest.raises(InputError, match=problem):
            read_episodes(write(tmp_path / "sft.json", [record, record | change]))


def test_the_papers_recipe_gives_the_papers_batches(tmp_path):
    recipe = load_recipe("paper", ["grpo.use_vllm=false"])
    args = grpo_arguments(recipe, tmp_path)
    assert (args.generation_batch_size, args.gradient_accumulation_steps) == (128 * 16, 32 * 16)
    assert (args.epsilon, args.epsilon_high, args.beta, args.entropy_coef) == (0.2, 0.27, 0.001, 0.001)
    assert recipe.sft == Recipe().sft and load_recipe("smolvlm").sft.lora


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ("grpo.beta", "KEY=VALUE"),
        ("seed.x=1", "seed"),
        ("grpo.beta=-1", "grpo.beta"),
        ("rewards.zoom=0", "rewards"),
        ("zoomer.index=true", "for asking"),
        ("grpo.bta=0", "no setting 'bta'"),
        ("grpo.max_steps=many", "max_steps: .*integer"),
        ("grpo.num_generations=7", "whole groups"),
        ("grpo.device_batch=5", "cannot be split"),
        ("grpo.batch=4096", "Lower grpo.batch"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, change, problem):
    with pytest.raises(InputError, match=problem):
        recipe = load_recipe("cpu", [change])
        recipe.grpo.check_rounds(100)
        grpo_arguments(recipe, tmp_path)


def test_text_reaches_trl_as_the_type_that_it_expects(tmp_path):
    changes = ["grpo.use_vllm=False", "grpo.shuffle_dataset=False", 'grpo.adam_beta2="0.95"']
    args = grpo_arguments(load_recipe("paper", changes), tmp_path)
    assert (args.use_vllm, args.shuffle_dataset, args.adam_beta2) == (False, False, 0.95)


def test_a_model_folder_is_found_beside_its_recipe(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base" / "config.json").touch()
    (tmp_path / "mine.toml").write_text('model = "base"')
    assert load_recipe(tmp_path / "mine.toml").model == str(tmp_path / "base")


def test_plain_mistakes_are_refused_without_torch(released, tmp_path):
    mistakes = {
        "cannot be split": ["run", "cpu", "--set=sft.batch=9"],
        "Lower grpo.batch": ["run", "cpu", "--set=lamps.train=2"],
        "Cannot open gone.jsonl": ["run", "cpu", "--set=questions=gone.jsonl"],
        "holds no episodes": ["sft", "gone", "--model=any"],
        "no model to start from": ["sft", str(released)],
        "there are 4": ["grpo", str(released), "--model=any"],
    }
    script = (
        "import sys; from typer.testing import CliRunner; from longlook.cli import app\n"
        f"for words in {list(mistakes.values())}:\n"
        "    print(CliRunner().invoke(app, ['train', *words, '--out=out']).exception)\n"
        "assert 'torch' not in sys.modules"
    )
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert all(cause in line for cause, line in zip(mistakes, said.splitlines(), strict=True)), said
    assert not (tmp_path / "out").exists()
