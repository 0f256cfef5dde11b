# The usual crop: all that there is to gain is in the machine's own error.
duration_s: 900
seed: 501000
machine: {spread_pct: 20}
