"""`kind: residue`: a drone surveys the straw cover of a field."""
