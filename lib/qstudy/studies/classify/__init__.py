"""Studies of `kind: classify`. Nearly all of them is in supervised/."""
