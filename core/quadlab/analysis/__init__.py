"""Linear analysis near hover: the plant, margins and the one cascade."""
