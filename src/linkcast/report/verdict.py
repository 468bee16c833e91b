"""The page's opening words: whether to act on the forecast."""

from typing import Literal, NamedTuple, Self

from linkcast.backtesting import Backtest
from linkcast.fitting.wording import counted
from linkcast.report.wording import percent, rounded

RULES = {
    "edgebank": "anything chosen before",
    "recency": "the latest choices",
    "popularity": "the most popular",
    "counts": "the most frequent choices",
    "katz": "strong and indirect ties",
}

_FAR_OFF = 1.5
"""Probabilities that miss by this factor are worse than doubtful."""


class Verdict(NamedTuple):
    """The back-test's result as a colour, a headline and the sentences that back it."""

    tone: Literal["good", "unsure", "bad"]
    """Green, amber or red."""
    headline: str
    details: list[str]

    @classmethod
    def of(cls, tested: Backtest | None, periods: str) -> Self:
        """The verdict on a back-test, or on none. `periods` is its length, such as "4 weeks"."""
        if tested is None or tested.skipped:
            unrun = (
                "No back-test was run, so nothing here shows that the model beats a simple rule."
            )
            return cls(
                "unsure", "This forecast is unchecked", [tested.verdict if tested else unrun]
            )
        ranking, chances = cls._of_ranking(tested, periods), cls._of_probabilities(tested)
        tone = max(ranking.tone, chances.tone, key=["good", "unsure", "bad"].index)
        joint = "but" if (ranking.tone == "bad") == (chances.tone == "good") else "and"
        headline = f"{ranking.headline}, {joint} {chances.headline}"
        return cls(tone, headline, ranking.details + chances.details)

    @classmethod
    def _of_ranking(cls, tested: Backtest, periods: str) -> Self:
        """The verdict on the lists. A clear win takes more hits, and a clearly higher recall."""
        ours, rule = tested.model, tested.best_rule
        most = max(tested.standings[1:], key=lambda standing: standing.hits or 0)
        said = (
            f"Tried on the last {periods}, its lists caught {tested.hits:,} of the "
            f"{tested.true_links:,} pairs that linked. The best simple rule, "
            f"“{RULES[most.label]}”, caught {most.hits:,}."
        )
        ahead = tested.hits > (most.hits or 0)
        if ahead and ours.recall - rule.recall > tested.noise:
            return cls("good", "The model beats the simple rules", [said])
        said += (
            f" The average list caught {percent(ours.recall)} of what it had room for, against "
            f"{percent(rule.recall)} for “{RULES[rule.label]}”."
        )
        if tested.beats_rules:
            return cls("unsure", "The model is level with a simple rule", [said])
        said += f" To forecast by that rule, use --model {rule.label}."
        return cls("bad", "The model does not beat a simple rule", [said])

    @classmethod
    def _of_probabilities(cls, tested: Backtest) -> Self:
        said = (
            f"Its probabilities promised {rounded(tested.promised)} hits, and {tested.hits:,} came "
            f"true. The count was within its 90% range "
            f"{counted(tested.windows_in_range, 'time')} out of {len(tested.windows)}."
        )
        if tested.probabilities_held:
            return cls("good", "its probabilities held", [said])
        low, high = sorted((tested.hits, tested.promised))
        said += " Don't plan on this page's percentages or totals."
        return cls("bad" if high > _FAR_OFF * low else "unsure", "its probabilities failed", [said])
