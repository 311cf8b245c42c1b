"""What the members of a group did, in words that can follow “7 students” or one name."""

from grader.course.records import SlipSummary
from grader.course.wording import title_of
from grader.model.rubric import Rubric

# Each says no more than the mistake's id does, since any reference may use that id.
_MISTAKES = {
    "ascent": "stepped uphill",
    "assumes-symmetric": "assumed a symmetric matrix",
    "bias-not-updated": "did not update the bias",
    "broadcast": "let shapes broadcast",
    "doubled-penalty": "doubled the penalty",
    "dropped-term": "dropped a term",
    "extra-mean": "divided once too often",
    "flipped-sign": "flipped the sign",
    "halved-penalty": "halved the penalty",
    "ignored-argument": "ignored an argument",
    "labels-not-shuffled": "did not shuffle the labels",
    "missing-bias": "left out the bias",
    "missing-mask": "left out the mask",
    "missing-mean": "left out the mean",
    "missing-penalty": "left out the penalty",
    "missing-sigmoid": "left out the sigmoid",
    "missing-upstream": "left out the upstream gradient",
    "no-threshold": "applied no threshold",
    "nonzero-start": "did not start from zero",
    "not-simultaneous": "did not update simultaneously",
    "off-by-one": "counted off by one",
    "penalized-intercept": "penalized the intercept",
    "penalty-not-squared": "did not square the penalty",
    "penalty-scale": "scaled the penalty wrongly",
    "penalty-sign": "flipped the penalty's sign",
    "sigmoid-sign": "got the sigmoid's sign wrong",
    "squared-error": "used the squared error",
    "stale-gradient": "used a stale gradient",
    "swapped-results": "swapped the results",
    "with-replacement": "sampled with replacement",
    "wrong-axis": "used the wrong axis",
    "wrong-log-base": "used the wrong logarithm",
}


def deed(slip: SlipSummary, rubric: Rubric) -> str:
    """What a student did, in words that hold for all who have this kind of slip."""
    title = f"“{title_of(slip.checks[0], rubric)}”"
    subject = f"`{slip.subject}`" if slip.subject else title
    match slip.way:
        case "unwritten" if slip.subject:
            return f"did not write {subject}"
        case "unwritten":
            return f"gave nothing for {title}"
        case "mistake" if slip.name in _MISTAKES:
            return f"{_MISTAKES[slip.name]} in {subject}"
        case "mistake" if slip.subject in rubric.constants and "-too-" in slip.name:
            return f"set {subject} too {slip.name.rpartition('-too-')[2]}"
        case "mistake":
            return f"made the mistake `{slip.name}` in {subject}"
        case "error":
            return f"got an error from {subject}"
    return f"got a wrong {'result' if slip.subject else 'answer'} in {title}"
