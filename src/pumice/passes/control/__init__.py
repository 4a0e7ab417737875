"""From jumps, early exits and calls to one tree of regions: these take a front end's output."""
