"""Where a job's ad keeps the transforms that may spare it a hold."""

NAMES = "TransformOnEvict"
BODY_PREFIX = "TransformBody_"
LINE_END = "\x1e"
