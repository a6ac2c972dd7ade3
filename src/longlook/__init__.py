"""Ask questions about hours of video and see the frames that prove the answer."""
