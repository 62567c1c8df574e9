"""What a program needs to talk to a pool: the Session, and its form for a live pool."""
