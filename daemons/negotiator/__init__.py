"""The negotiator: matches submitters' requests to slots, in cycles."""
