"""A portrait screen recording: someone taps through an app, and two of the taps end in an error dialog."""

import random
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from longlook.drawing import write_video

PAGES = {
    "Invoices": ["New invoice", "Send reminder", "Export report", "Archive"],
    "Customers": ["Add customer", "Merge duplicates", "Import contacts", "Sort by name"],
    "Settings": ["Change theme", "Sync now", "Clear history", "Sign out"],
}
FIRST = "Error 4012: quota exceeded"
SECOND = "Error 5031: server unreachable"
TAP_SECONDS, DIALOG_SECONDS = 1, 6


def record(path, seconds, first, second, width=720, fps=2, page_seconds=45):
    """Dialogs open at `first` and `second`, each just after a tap: on "Export report", then on "Sync now"."""
    errors = [(first, "Invoices", 2, FIRST), (second, "Settings", 1, SECOND)]

    def draw(time):
        for at, page, button, message in errors:
            if at - 8 <= time < at + DIALOG_SECONDS + 2:
                tapped = button if at - TAP_SECONDS <= time < at else None
                return screen(width, page, tapped, message if at <= time < at + DIALOG_SECONDS else None)
        visit, since = divmod(time, page_seconds)
        chance = random.Random(visit)
        page, button = chance.choice(list(PAGES)), chance.randrange(4)
        return screen(width, page, button if since >= page_seconds - TAP_SECONDS else None, None)

    return write_video(path, draw, seconds, fps)


@lru_cache(32)
def screen(width, page, tapped, message):
    """Drawn on a grid of 360 by 800."""
    scale = width / 360
    image = Image.new("RGB", (width, round(800 * scale)), "#f4f5f7")
    canvas = ImageDraw.Draw(image, "RGBA")

    def box(edges, colour, radius=8):
        canvas.rounded_rectangle([edge * scale for edge in edges], radius * scale, colour)

    def write(x, y, text, size, colour):
        canvas.text((x * scale, y * scale), text, colour, ImageFont.load_default(size * scale), "lm")

    box((0, 0, 360, 90), "#27476e", 0)
    write(20, 55, page, 24, "white")
    for row, label in enumerate(PAGES[page]):
        top = 130 + 90 * row
        box((20, top, 340, top + 60), "#ffd84d" if row == tapped else "white")
        write(40, top + 30, label, 18, "#20242a")
        if row == tapped:
            box((260, top + 12, 296, top + 48), "#00000055", 18)
    if message:
        box((0, 0, 360, 800), "#00000088", 0)
        box((30, 520, 330, 680), "white")
        write(50, 555, "Something went wrong", 20, "#c62828")
        write(50, 600, message, 12, "#20242a")
        write(280, 650, "OK", 16, "#27476e")
    return image
