"""When idle jobs will start, found by running copies of a captured site."""
