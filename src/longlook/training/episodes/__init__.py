"""Episodes to fine-tune on: who plays them, how they are collected, and how they are stored."""
