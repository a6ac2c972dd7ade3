"""Teaching a model to zoom: cold-start data, fine-tuning and multi-turn GRPO."""
