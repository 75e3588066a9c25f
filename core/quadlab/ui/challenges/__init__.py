"""The challenges' page: the list, and one challenge in play."""
