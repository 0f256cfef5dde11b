"""The frames that a harvest run's report shows, each above its overlay."""

from __future__ import annotations

from harvest_hil.harness.album import Album
from harvest_hil.harness.kind import Picture
from harvest_hil.stack.harvest.plan import HarvestPlan
from harvest_hil.stack.record import Result


class Gallery(Album):
    def consider(self, result: Result) -> None:
        if (rate := result.value.impurity_pct) is None:
            self.offer(result, {"First rejected": 0})
        else:
            self.offer(result, {"First": 0, "Cleanest": -rate, "Dirtiest": rate})

    def pictures(self, plan: HarvestPlan) -> list[Picture]:
        if not self.kept:
            return []
        # Deferred: runs without pixels need neither OpenCV nor onnxruntime.
        from harvest_hil.harness.report.thumbnail import thumbnail
        from harvest_hil.stack.perception.overlay import overlay

        segmenter, pictures = plan.segmenter(), []
        for title, _, image, result in self.photos():
            seen, marked = result.value, overlay(image, segmenter.segment(image))
            reading = f"{seen.impurity_pct:.2f} %" if seen.accepted else seen.reason
            caption = f"{title}, at {result.frame_t_s:g} s: {reading}"
            pictures.append(Picture(caption, (thumbnail(image), thumbnail(marked))))
        return pictures
