"""What jobs, slots and the negotiator did over time in any pool of ours, and its picture."""
