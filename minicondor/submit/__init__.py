"""The submit language: from a submit file's text to clusters of job ads."""

from .draft import Submitter
from .reading import Extras, Submission, read_submit_file

__all__ = ["Extras", "Submission", "Submitter", "read_submit_file"]
