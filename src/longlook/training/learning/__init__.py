"""All that changes a model's weights. Only this part imports torch, which takes seconds."""
