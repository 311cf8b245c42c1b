"""Lateness: the policy, each student's dates, and the points that late work loses."""

HEADLINE = r"Late by [\w ]{1,40}: [\d.]{1,20} points? off\."
"""The pattern of the first sentence on a deduction, by which we know it again in a comment."""
