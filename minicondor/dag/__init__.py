"""Workflows: the DAG language, its rules, and the files that surround a DAG."""
