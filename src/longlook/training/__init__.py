"""Teaching a model to zoom: cold-start data, fine-tuning and multi-turn GRPO.

    recipe        every setting
    pipeline      `train run`, which goes through all the stages
    episodes/     `train collect`, `reflect` and `export`
    stages        `train sft` and `train grpo`, which check their input and hand it to learning/

`questions`, `reward` and `folders` serve them all. `lamps` draws the videos of the CPU recipes.
"""
