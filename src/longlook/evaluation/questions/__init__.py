"""What is asked: the `Item` that holds a question, and the files that it is read from."""
