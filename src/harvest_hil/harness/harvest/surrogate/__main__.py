"""Renews the fit that ships. Run it after a change to the renderer, the frame check or the model."""

from harvest_hil.harness.harvest.surrogate.fitting import fit_particles
from harvest_hil.harness.harvest.surrogate.store import SHIPPED, save_fit

if __name__ == "__main__":
    save_fit(SHIPPED, fit_particles(frames=20_000), None, frames=1200)
