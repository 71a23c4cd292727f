"""What segmentation offers besides a message per frame: its pictures, their names, and seeding."""

from __future__ import annotations

from collections.abc import Callable

from sensor_msgs.msg import Image
from std_msgs.msg import Header

from us_organ_recognition.imaging.class_maps import pictures_of
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.results import Analysis, Box, InputError
from us_organ_recognition.ros.class_names import ClassNames
from us_organ_recognition.ros.conversions import image_message
from us_organ_recognition.ros.managed import ManagedNode
from us_organ_recognition.segmentation.seeds import Seeds
from us_organ_recognition.srv import SetSeeds


class SegmentationOutputs:
    def __init__(
        self, node: ManagedNode, pipeline: Pipeline, live_frame: Callable[[], Frame | None]
    ) -> None:
        assert pipeline.segmentation
        self._stage, self._live_frame = pipeline.segmentation, live_frame
        self._pictures = [
            node.own(node.create_publisher(Image, f"segmentation/{name}", 2))
            for name in ("mask", "confidence")
        ]
        self._names = ClassNames(node, "segmentation/classes")
        node.own(node.create_service(SetSeeds, "set_seeds", self._set_seeds))

    def publish(self, header: Header, frame: Frame, analysis: Analysis) -> None:
        if not (segmentation := analysis.segmentation) or not segmentation.regions:
            return
        self._names.publish(tuple(region.label for region in segmentation.regions))
        if any(wanted := [publisher.get_subscription_count() for publisher in self._pictures]):
            pictures = pictures_of(segmentation, frame.pixels.shape)
            for publisher, picture, is_wanted in zip(self._pictures, pictures, wanted, strict=True):
                if is_wanted:
                    publisher.publish(image_message(picture, header))

    def _set_seeds(self, request: SetSeeds.Request, _: SetSeeds.Response) -> SetSeeds.Response:
        fields = [
            {name: getattr(box, name) for name in ("label", *Box._fields)} for box in request.boxes
        ]
        live = self._live_frame()
        try:
            self._stage.set_seeds(
                Seeds.checked(fields) if fields or not request.clear else None,
                live.pixels if live else None,
            )
        except InputError as error:
            return SetSeeds.Response(success=False, message=str(error))
        return SetSeeds.Response(success=True)
