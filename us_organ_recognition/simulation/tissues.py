"""The tissues of a simulated body and how each answers to sound."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from us_organ_recognition.results import ORGANS, Array


class Tissue(IntEnum):
    FAT = 0
    WALL = 1
    MUSCLE = 2
    BONE = 3
    CARTILAGE = 4
    LUNG = 5
    DIAPHRAGM = 6
    BLOOD = 7
    LIVER = 8
    HEPATIC_VEIN = 9
    PORTAL_WALL = 10
    SPLEEN = 11
    RENAL_CORTEX = 12
    RENAL_PYRAMID = 13
    RENAL_SINUS = 14
    BILE = 15
    URINE = 16
    BOWEL_WALL = 17
    CHYME = 18
    GAS = 19
    GLAND = 20


# echo (dB above liver), mottling (dB), bright sheets (dB), loss (dB/cm there and back), impedance
_ACOUSTICS = {
    Tissue.FAT: (5, 3.5, 8, 5.0, 0.0),
    Tissue.WALL: (-3, 3.0, 0, 3.5, 0.3),
    Tissue.MUSCLE: (-5, 2.5, 11, 4.0, 1.0),
    Tissue.BONE: (8, 1.0, 0, 55, 3.0),
    Tissue.CARTILAGE: (-12, 1.0, 0, 7, 0.8),
    Tissue.LUNG: (13, 2.0, 0, 38, -5.0),
    Tissue.DIAPHRAGM: (15, 2.0, 0, 4.0, 1.8),
    Tissue.BLOOD: (-30, 0.0, 0, 1.0, 1.5),
    Tissue.LIVER: (0, 0.9, 0, 3.5, 1.1),
    Tissue.HEPATIC_VEIN: (-26, 0.0, 0, 1.5, 1.4),
    Tissue.PORTAL_WALL: (8, 3.0, 0, 3.5, 0.8),
    Tissue.SPLEEN: (-1, 0.35, 0, 3.0, 1.0),
    Tissue.RENAL_CORTEX: (-4, 1.2, 0, 3.0, 1.1),
    Tissue.RENAL_PYRAMID: (-11, 1.5, 0, 2.6, 1.1),
    Tissue.RENAL_SINUS: (9, 6.0, 6, 4.2, 0.8),
    Tissue.BILE: (-42, 0.0, 0, 0.3, 1.9),
    Tissue.URINE: (-45, 0.0, 0, 0.5, 1.6),
    Tissue.BOWEL_WALL: (-5, 3.0, 6, 3.5, 0.7),
    Tissue.CHYME: (4, 6.0, 5, 5.0, 0.3),
    Tissue.GAS: (15, 4.0, 0, 26, -2.0),
    Tissue.GLAND: (0, 2.0, 0, 3.8, 0.6),
}
_MOULDED_DB = {
    Tissue.FAT: -4, Tissue.WALL: -4, Tissue.LIVER: 4, Tissue.SPLEEN: 9, Tissue.RENAL_CORTEX: -13,
    Tissue.RENAL_SINUS: 6, Tissue.BILE: -30, Tissue.URINE: -30,
}  # fmt: skip
IN_PHANTOM = np.zeros(len(Tissue), np.uint8)
for _tissue in (*_MOULDED_DB, Tissue.BONE, Tissue.LUNG):
    IN_PHANTOM[_tissue] = _tissue
IN_PHANTOM[[Tissue.HEPATIC_VEIN, Tissue.PORTAL_WALL]] = Tissue.LIVER
IN_PHANTOM[Tissue.RENAL_PYRAMID] = Tissue.RENAL_CORTEX


class Acoustics(NamedTuple):
    """Each field has one value per Tissue."""

    echo_db: Array
    mottling_db: Array
    sheets_db: Array
    loss_db_per_cm: Array
    impedance: Array

    @classmethod
    def varied(cls, rng: np.random.Generator, contrast: float) -> Acoustics:
        """One patient's tissues. One liver in three is coarse, as with fibrosis."""
        table = np.array([_ACOUSTICS[tissue] for tissue in Tissue]).T
        table[0] = (table[0] + rng.normal(0, 1.6, len(Tissue))) * contrast
        table[1:] *= np.exp(rng.normal(0, [[0.25], [0.3], [0.1], [0.15]], table[1:].shape))
        if rng.random() < 1 / 3:
            table[1:3, Tissue.LIVER] = rng.uniform((1.2, 0), (3.5, 8))
        return cls(*table.astype(np.float32))

    @classmethod
    def moulded(cls, rng: np.random.Generator) -> Acoustics:
        """A phantom's materials: each has one even speckle, of a brightness unlike the tissue's."""
        table = np.array([_ACOUSTICS[tissue] for tissue in Tissue], float).T
        table[1:3] = 0
        for tissue, echo in _MOULDED_DB.items():
            table[[0, 3, 4], tissue] = echo + rng.normal(0, 1), 3.1, 0.0
        return cls(*table.astype(np.float32))


_PARTS = {
    "bladder": [Tissue.URINE],
    "bowel": [Tissue.BOWEL_WALL, Tissue.CHYME, Tissue.GAS],
    "gallbladder": [Tissue.BILE],
    "kidney": [Tissue.RENAL_CORTEX, Tissue.RENAL_PYRAMID, Tissue.RENAL_SINUS],
    "liver": [Tissue.LIVER, Tissue.HEPATIC_VEIN, Tissue.PORTAL_WALL],
    "spleen": [Tissue.SPLEEN],
}
# A tissue's organ: its place in ORGANS counted from 1, or 0 for none.
ORGAN_NUMBER = np.zeros(len(Tissue), np.uint8)
for _number, _organ in enumerate(ORGANS, 1):
    ORGAN_NUMBER[_PARTS[_organ]] = _number

_TOTALSEGMENTATOR_IDS = {
    Tissue.SPLEEN: [1],
    Tissue.RENAL_CORTEX: [2, 3],
    Tissue.RENAL_PYRAMID: [23, 24],  # cysts
    Tissue.BILE: [4],
    Tissue.LIVER: [5],
    Tissue.BOWEL_WALL: [6, 18, 19, 20],
    Tissue.GLAND: [7, 8, 9, 15, 17, 22],
    Tissue.LUNG: [*range(10, 15), 16],
    Tissue.URINE: [21],
    Tissue.BONE: [*range(25, 51), *range(71, 80), *range(92, 117)],
    Tissue.BLOOD: [*range(51, 69)],
    Tissue.MUSCLE: [*range(80, 90)],
    Tissue.CARTILAGE: [117],
}
# Arms and head stay FAT, the filler, so that they do not shape the trunk's skin.
FROM_TOTALSEGMENTATOR = np.zeros(256, np.uint8)
for _tissue, _ids in _TOTALSEGMENTATOR_IDS.items():
    FROM_TOTALSEGMENTATOR[_ids] = _tissue
