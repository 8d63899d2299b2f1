import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from nx_spatialcomm.space import symmetry


def turn(degrees, axis):
    return Rotation.from_rotvec(np.multiply(axis, degrees / np.linalg.norm(axis)), degrees=True)


@pytest.mark.parametrize("symbols", [("cF", "cI"), ("cF", "hP"), ("tI", "hR"), ("mS", "oP")])
def test_a_disorientation_is_the_least_of_all_equivalent_rotations(symbols):
    a, b = Rotation.random(5, rng=1), Rotation.random(5, rng=2)
    groups = [symmetry.lattice_rotations(symbol) for symbol in symbols]
    turns, phases = symmetry.between(a.as_quat(), b.as_quat()), np.zeros(5, np.int32)
    least = symmetry.disorientations(turns, phases, phases + 1, groups)
    for i, found in enumerate(Rotation.from_quat(least)):
        firsts, seconds = a[i] * Rotation.from_quat(groups[0]), b[i] * Rotation.from_quat(groups[1])
        every = Rotation.concatenate([seconds * first.inv() for first in firsts])
        in_sample = a[i] * found * a[i].inv()
        assert in_sample.approx_equal(every[int(every.magnitude().argmin())])


@pytest.mark.parametrize(
    ("degrees", "axis", "sigma"),
    [
        (60, (1, 1, 1), 3),
        (70.53, (1, 1, 0), 3),
        (52, (1, 1, 1), 3),
        (36.87, (1, 0, 0), 5),
        (38.21, (1, 1, 1), 7),
        (38.94, (1, 1, 0), 9),
        (50.48, (1, 1, 0), 11),
        (48.19, (2, 1, 0), 15),
        (61.93, (2, 2, 1), 17),
        (35.43, (2, 1, 0), 27),
        (43.6, (1, 0, 0), 29),
        (14, (1, 2, 3), 1),
        (20, (3, 2, 1), 0),
    ],
)
def test_sigma_is_that_of_the_published_tables(degrees, axis, sigma):
    least = symmetry.smallest(turn(degrees, axis).as_quat()[None], symmetry.lattice_rotations("cP"))
    assert symmetry.cubic_sigmas(least).item() == sigma


def test_bunge_angles_turn_about_z_then_x_then_z():
    turns = Rotation.concatenate(
        [Rotation.random(20, rng=0), turn(-40, (0, 0, 1)), turn(180, (1, 2, 0))]
    )
    angles = symmetry.bunge_angles(turns.as_quat())
    assert Rotation.from_euler("ZXZ", angles, degrees=True).approx_equal(turns).all()
    assert angles[20].tolist() == pytest.approx([320, 0, 0])
