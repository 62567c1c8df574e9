"""The daemons. They touch the world only through a Runtime."""
