"""What each kind of check does with its keys: it validates, expects, judges and describes."""
