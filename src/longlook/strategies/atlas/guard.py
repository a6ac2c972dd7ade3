"""When the search may stop. It guards against trusting the first plausible evidence, or a subtitle alone."""

from longlook.strategies.atlas.environment import Environment
from longlook.strategies.atlas.frontier import Frontier
from longlook.strategies.atlas.grid import Region
from longlook.strategies.atlas.master import Analysis
from longlook.strategies.atlas.worker import Brief

_AROUND = 8.0  # seconds on each side of a subtitle in which its subject should be visible


class Guard:
    def __init__(self, env: Environment, frontier: Frontier, brief: Brief) -> None:
        self.convinced = False
        """The Master's latest analysis cleared the bar."""
        self._env, self._frontier, self._brief = env, frontier, brief
        self._settings = env.viewer.settings
        self._rounds_owed = self._settings.confirm
        self._checked_subtitles = False

    def weigh(self, analysis: Analysis) -> None:
        trust = self._settings.subtitles
        only_heard = trust != "lean" and all(note.basis == "subtitle" for note in analysis.rests_on)
        self.convinced = analysis.sufficient and analysis.confidence >= self._settings.sure
        self._brief.leading = analysis.answer if analysis.sufficient else ""
        self._brief.only_heard = analysis.sufficient and only_heard
        if self._brief.only_heard:
            self._frontier.add([self._around(note.time) for note in analysis.rests_on], first=True)
            self.convinced &= trust != "doubt"
            self._rounds_owed += not self._checked_subtitles
            self._checked_subtitles = True

    def may_stop(self) -> bool:
        """Asked once a round. Each refusal of a convinced Master is a round spent testing its answer."""
        if self.convinced and self._rounds_owed:
            self._rounds_owed -= 1
            return False
        return self.convinced

    def _around(self, time: float) -> Region:
        root = self._env.root
        return Region(max(root.start, time - _AROUND), min(root.end, time + _AROUND), depth=1)
