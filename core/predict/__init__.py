"""Which file each framework will load: a pure function of a Snapshot."""
