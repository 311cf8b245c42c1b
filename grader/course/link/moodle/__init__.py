"""The link to Moodle, through the web service that its own mobile app uses."""

from grader.course.link.moodle.assignment import MoodleLink
from grader.course.link.moodle.service import address, token_from, token_help

__all__ = ["MoodleLink", "address", "token_from", "token_help"]
