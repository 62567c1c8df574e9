"""A capture of a site: taking one, reading one, and starting a simulated copy from one."""
