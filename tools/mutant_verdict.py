"""Says whether a campaign caught its mutant."""

from collections.abc import Sequence
from enum import StrEnum

from running import FOUND, PASSED, Run, read_campaign


class Verdict(StrEnum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    UNJUDGED = "unjudged"


def judge(fuzz: Run) -> tuple[Verdict, str]:
    """Returns the verdict on a run of `lockstep fuzz --json`, and the words that follow it on the mutant's line."""
    campaign = read_campaign(fuzz)
    if campaign is None:
        return Verdict.UNJUDGED, f"with status {fuzz.status}" + (f" ({fuzz.last_words()})" if fuzz.log else "")

    details = f"after {campaign.tests} tests, {campaign.not_judged} not judged"
    # One-off findings give status 1 too, if there are enough of them.
    if fuzz.status == FOUND and campaign.findings:
        verdict = Verdict.CAUGHT
        details += f": {campaign.findings[0].kind} in {campaign.findings[0].blame}"
    else:
        verdict = Verdict.SURVIVED if fuzz.status == PASSED else Verdict.UNJUDGED
    if campaign.doubts:
        details += f" ({'; '.join(campaign.doubts)})"
    return verdict, details


def summary(verdicts: Sequence[Verdict]) -> str:
    text = f"Caught {verdicts.count(Verdict.CAUGHT)} of {len(verdicts)}."
    if Verdict.UNJUDGED in verdicts:
        text += f" Unjudged, and not counted as caught: {verdicts.count(Verdict.UNJUDGED)}."
    return text
