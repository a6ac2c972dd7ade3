"""What reaches the loss, on a tiny SmolVLM and on the paper's architecture."""

import math
from types import SimpleNamespace

import pytest
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText

from longlook.errors import InputError
from longlook.models import Message, Picture, open_model, user
from longlook.models.embedded import chat, vlm
from longlook.settings import Settings
from longlook.training.episodes import data
from longlook.training.learning.grpo import ZoomTrainer, grpo_arguments
from longlook.training.learning.pixels import Pixels
from longlook.training.learning.rollout import Rollout, Written
from longlook.training.learning.sft import IGNORED, collate
from longlook.training.learning.tokens import Template
from longlook.training.questions import begin
from longlook.training.stages import find_weights
from tests.tiny_models import tiny_qwen
from tests.training.support import answer, hit, miss, quick


@pytest.fixture(scope="module", params=["tiny", "qwen"])
def folder(request, trained, tmp_path_factory):
    if request.param == "tiny":
        return trained.out / "sft"
    return tiny_qwen(tmp_path_factory.mktemp("qwen"), "qwen2_5_vl")


def template_of(folder):
    return Template(chat.load_processor(find_weights(str(folder))))


def spelled(template, text):
    return [*template.processor.tokenizer.encode(text, add_special_tokens=False), template.end]


def trainer_of(folder, items, out, *changes):
    recipe = quick("grpo.batch=4", "grpo.num_generations=2", "grpo.resamples=0", *changes)
    model = AutoModelForImageTextToText.from_pretrained(folder)
    args = grpo_arguments(recipe, out)
    trainer = ZoomTrainer(model, template_of(folder), args, items, recipe)
    trainer.model.train()
    trainer.current_gradient_accumulation_steps = 1
    return trainer


def one_group(trainer):
    return trainer._generate_and_score_completions([{"prompt": "0"}, {"prompt": "0"}])


def follow(trainer, script):
    """The model is made to write each turn of the script, for the episodes that are still open."""
    turns = iter(script)

    def write(*_):
        return [spelled(trainer._template, text) for text in next(turns)], None, None

    trainer._generate_single_turn = write


def scripted_group(folder, item, out, *changes):
    """One episode zooms and is right, and the other answers wrongly at once."""
    trainer = trainer_of(folder, [item] * 4, out, *changes)
    follow(trainer, [[hit(item), answer("None")], [answer(item.answer)]])
    return trainer, one_group(trainer)


def logprobs(trainer, batch):
    ids, attended = (torch.cat([batch[f"prompt_{n}"], batch[f"completion_{n}"]], 1) for n in ("ids", "mask"))
    return trainer._get_per_token_logps_and_entropies(
        trainer.model, ids, attended, batch["completion_ids"].shape[1], images=batch["images"]
    )[0]


def check_against_ask(folder, item):
    model, template = open_model(Settings(model=f"local:{folder}")), template_of(folder)
    rollout = Rollout(begin(item, quick().zoomer), template)
    turns = [miss(item), hit(item).replace("2.5}", "99}"), answer("A")]
    for text in turns:
        fed = model._engine._inputs(vlm._prompt(rollout.episode.request()))
        assert rollout.prompt + rollout.completion == fed["input_ids"][0].tolist()
        ours = Pixels(template.processor)([rollout.images], fed["input_ids"])
        assert ours.keys() == fed.keys() - {"input_ids", "attention_mask"}
        assert all(torch.equal(ours[name].flatten(), fed[name].flatten()) for name in ours)
        ids, (reply, *_) = template.whole([*rollout.episode.messages, Message("assistant", [text])])
        rollout.step(Written(ids[reply]))

    record = data.to_record(rollout.episode.messages, lambda picture: picture.image)
    batch = collate(template, Pixels(template.processor), quick().zoomer, [record])
    assert batch["input_ids"][0].tolist() == rollout.prompt + rollout.completion
    assert (batch["labels"][0] != IGNORED).tolist() == [0] * len(rollout.prompt) + rollout.own
    learned = batch["labels"][batch["labels"] != IGNORED].tolist()
    assert learned.count(template.end) == 3
    assert template.decode(learned).replace("> <", "><") == "".join(turns)


def test_both_stages_train_on_what_ask_feeds_the_model(folder, items):
    check_against_ask(folder, items[0])


@pytest.mark.real_models
def test_they_do_for_smolvlm_too(items):
    check_against_ask("HuggingFaceTB/SmolVLM2-256M-Video-Instruct", items[0])


def test_frames_from_elsewhere_are_shrunk_as_an_episode_would(folder):
    template, said = template_of(folder), Message("assistant", ["So."])

    def tokens(side):
        record = data.to_record([user(Picture(Image.new("RGB", (side, side)))), said], lambda p: p.image)
        return collate(template, Pixels(template.processor), quick().zoomer, [record])["input_ids"]

    assert torch.equal(tokens(640), tokens(32))


def test_a_process_with_no_open_episode_can_still_generate(folder, items, tmp_path):
    trainer = trainer_of(folder, items, tmp_path)
    assert len(one_group(trainer)["advantages"]) == 2 and trainer._write([]) == []


def test_a_template_that_drops_earlier_reasoning_is_refused(folder):
    processor = chat.load_processor(find_weights(str(folder)))
    processor.chat_template = processor.chat_template.replace("part.text", "part.text.split('</think>')[-1]")
    with pytest.raises(InputError, match="rewrites earlier turns"):
        Template(processor)


def test_a_turn_keeps_its_odd_spelling_and_ends_at_its_zoom(folder, items):
    template = template_of(folder)
    by_letter = [spelled(template, letter)[0] for letter in hit(items[0])]
    rollout = Rollout(begin(items[0], quick().zoomer), template)
    written = by_letter + spelled(template, answer("A"))
    rollout.step(Written(written, [-1.0] * len(written)))
    assert rollout.completion[: sum(rollout.own)] == [*by_letter, template.end]
    assert rollout.episode.turns[0].zoom and not rollout.episode.over


def test_a_turn_ends_where_the_model_writes_a_pictures_token(folder, items):
    template = template_of(folder)
    rollout, said = Rollout(begin(items[0], quick().zoomer), template), spelled(template, "Hm")[:-1]
    rollout.step(Written([*said, template.processor.image_token_id, template.end]))
    assert rollout.completion == said and rollout.episode.over


def test_the_tokens_trained_on_are_the_tokens_generated(trained, tmp_path):
    trainer = trainer_of(trained.out / "sft", trained.items, tmp_path, "grpo.num_generations=4")
    generate, calls = trainer._generate_single_turn, []

    def spy(prompts, images, count):
        written = generate(prompts, images, count)
        calls.extend(zip(prompts, written[0], strict=True))
        return written

    trainer._generate_single_turn = spy
    batch = trainer._generate_and_score_completions([{"prompt": "0"} for _ in range(4)])
    turns = []
    for row in range(4):
        ids = [*batch["prompt_ids"][row].tolist(), *batch["completion_ids"][row].tolist()]
        own = [0] * batch["prompt_ids"].shape[1] + (batch["completion_mask"] * batch["tool_mask"])[
            row
        ].tolist()
        edges = [n for n, (before, now) in enumerate(zip([0, *own], [*own, 0], strict=True)) if before != now]
        turns += [
            (ids[:start], ids[start : end - 1]) for start, end in zip(edges[::2], edges[1::2], strict=True)
        ]
    assert len(turns) == len(calls) > 4
    for prompt, said in turns:  # all but the end token, which is added where a zoom cut the turn
        assert any(prompt == asked and said == written[: len(said)] for asked, written in calls)


def test_tool_and_image_tokens_carry_no_loss(folder, items, tmp_path):
    trainer, batch = scripted_group(folder, items[0], tmp_path)
    score, scored = trainer._get_per_token_logps_and_entropies, []

    def keep(*args, **kwargs):
        scored[:] = score(*args, **kwargs)
        return scored

    trainer._get_per_token_logps_and_entropies = keep
    by_logprob, by_entropy = torch.autograd.grad(trainer.compute_loss(trainer.model, batch), scored[:2])
    ids, template = batch["completion_ids"][0], trainer._template
    own = spelled(template, hit(items[0])) + spelled(template, answer(items[0].answer))
    assert ids[by_logprob[0] != 0].tolist() == ids[by_entropy[0] != 0].tolist() == own
    assert template.processor.image_token_id in ids


def test_a_zoomed_frame_changes_only_what_follows_it(folder, items, tmp_path):
    trainer, batch = scripted_group(folder, items[0], tmp_path)
    before = logprobs(trainer, batch)
    batch["images"][0][-2] = Image.new("RGB", (32, 32), "purple")
    changed = (logprobs(trainer, batch) - before).abs() > 1e-5
    own, first = batch["tool_mask"][0].bool(), len(spelled(trainer._template, hit(items[0])))
    assert changed[0, first:][own[first:]].any()
    assert not changed[0, :first].any() and not changed[1].any()


def test_the_loss_equals_one_worked_out_separately(folder, items, tmp_path):
    trainer, batch = scripted_group(folder, items[0], tmp_path, "grpo.beta=0.05", "grpo.entropy_coef=0.02")
    trainer.args.steps_per_generation = 1
    ratios, gap = (1.5, 0.6, 1.25, 1.0), 0.3  # above, below and twice within the clip
    for name, shift in (("old", [-math.log(r) for r in ratios]), ("ref", [gap] * 4)):
        width = batch["completion_ids"].shape[1]
        batch[f"{name}_per_token_logps"] = (
            logprobs(trainer, batch).detach() + torch.tensor(shift * width)[:width]
        )

    plain, losses = AutoModelForImageTextToText.from_pretrained(folder), []
    advantage = 0.7 / (0.7 * math.sqrt(2) + 1e-4)  # the rewards are 1.5 and 0.1
    scripts = {advantage: [hit(items[0]), answer(items[0].answer)], -advantage: [answer("None")]}
    for gain, turns in scripts.items():
        episode, opening = begin(items[0], quick().zoomer), None
        for text in turns:
            start = len(trainer._template.prompt(episode.messages))
            opening = opening or start
            said = Message("assistant", [text])
            inputs = chat.encode(trainer._template.processor, [*episode.messages, said])
            logits = plain(**inputs).logits[0].detach()
            for place in range(start, start + len(spelled(trainer._template, text))):
                ratio = ratios[(place - opening) % 4]
                policy = max(-gain * ratio, -gain * min(max(ratio, 0.8), 1.27))
                entropy = torch.distributions.Categorical(logits=logits[place - 1]).entropy().item()
                losses.append(policy - 0.02 * entropy + 0.05 * (math.exp(gap) - gap - 1))
            episode.step(said)
    expected = sum(losses) / len(losses)
    assert trainer.compute_loss(trainer.model, batch).item() == pytest.approx(expected, abs=1e-5)


def test_the_trainer_replaces_a_group_with_equal_rewards(folder, items, tmp_path):
    trainer = trainer_of(folder, [items[0]] * 4, tmp_path, "grpo.resamples=3")
    follow(trainer, [[answer("None")] * 2, [answer("None"), answer(items[0].answer)]])
    assert one_group(trainer)["advantages"].sign().tolist() == [-1, 1]
    assert trainer._metrics["train"]["played/accuracy"] == [0.25]


def test_an_unreadable_video_does_not_end_training(folder, items, tmp_path, caplog):
    (broken := tmp_path / "broken.mp4").write_text("not a video")
    item = type(items[0])("broken", str(broken), "Why?", answer="So")
    trainer = trainer_of(folder, [items[0], item] * 2, tmp_path)
    follow(trainer, [[answer("None"), answer(items[0].answer)]])
    batch = trainer._generate_and_score_completions([{"prompt": prompt} for prompt in "1100"])
    assert batch["advantages"].sign().tolist() == [-1, 1, 0, 0] and "broken is left out" in caplog.text


def test_vllms_logprobs_stay_beside_their_tokens(folder, items, tmp_path):
    trainer, item = trainer_of(folder, items, tmp_path), items[0]
    turns, pictures = iter([[hit(item), answer("None")], [answer(item.answer)]]), []

    def generate(prompts, images, num_generations, profiler):
        pictures.append([len(row) for row in images])
        ids = [spelled(trainer._template, text) for text in next(turns)]
        return prompts, ids, [[[-float(id)] for id in row] for row in ids], None, None

    trainer.use_vllm, trainer._last_loaded_step = True, 0
    trainer.vllm_generation = SimpleNamespace(generate=generate, sleep=lambda: None)
    batch = one_group(trainer)
    own = (batch["completion_mask"] * batch["tool_mask"]).bool()
    assert torch.equal(batch["sampling_per_token_logps"][own], -batch["completion_ids"][own].float())
    assert pictures == [[8, 8], [13]] and trainer.compute_loss(trainer.model, batch).isfinite()
