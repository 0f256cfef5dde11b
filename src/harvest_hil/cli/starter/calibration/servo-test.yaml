# Moves every setting, for `harvest-hil calibrate servos`. Run it with no crop in the machine:
#   harvest-hil run calibration/servo-test.yaml --bench BENCH.yaml --record
# For a machine of your own, add --set machine.file=ours.yaml.
duration_s: 180
controller: exercise.py:Exercise
