"""Every vehicle that can be flown, and how one is saved."""
