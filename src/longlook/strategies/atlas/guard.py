"""When the search may stop. It guards against trusting the first plausible evidence, or a subtitle alone."""

from longlook.strategies.atlas.master import Analysis
from longlook.strategies.atlas.search import Search

_AROUND = 8.0  # seconds on each side of a subtitle in which its subject should be visible


class Guard:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._convinced = False
        """The Master's latest analysis cleared the bar."""
        self._rounds_owed = search.settings.confirm
        self._checked_subtitles = False

    def analysis_is_due(self) -> bool:
        """Of new evidence. A convinced Master must hear of it at once, since it may overturn the answer."""
        every = self._search.settings.review_every
        return every > 0 and (self._convinced or self._search.rounds % every == 0)

    def weigh(self, analysis: Analysis) -> None:
        search, trust = self._search, self._search.settings.subtitles
        only_heard = trust != "lean" and all(note.basis == "subtitle" for note in analysis.rests_on)
        self._convinced = analysis.sufficient and analysis.confidence >= search.settings.sure
        search.brief.leading = analysis.answer if analysis.sufficient else ""
        search.brief.only_heard = analysis.sufficient and only_heard
        if not search.brief.only_heard:
            return
        times = [note.time for note in analysis.rests_on]
        around = [search.env.root.part(time - _AROUND, time + _AROUND, depth=1) for time in times]
        search.frontier.add(around, first=True)
        if trust == "doubt":
            self._convinced = False
        if not self._checked_subtitles:  # the first check gets a round of its own
            self._checked_subtitles = True
            self._rounds_owed += 1

    def may_stop(self) -> bool:
        """Asked once a round. Each refusal of a convinced Master is a round spent testing its answer."""
        if self._convinced and self._rounds_owed:
            self._rounds_owed -= 1
            return False
        return self._convinced
