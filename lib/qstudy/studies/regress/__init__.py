"""Studies of `kind: regress`. Nearly all of them is in supervised/."""
