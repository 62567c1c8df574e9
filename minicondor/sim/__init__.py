"""Whole pools in virtual time."""
