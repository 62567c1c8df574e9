"""Typed messages, their encoding and their signatures."""
