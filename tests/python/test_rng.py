import copy
import pickle
import subprocess

import numpy as np
import pytest

from multigrain import InputError
from multigrain.rng import Mrg32k3a, Philox, Sobol

STREAMS = [Philox(7, 3, position=6), Mrg32k3a(7, 3, position=6), Sobol(3, 7, 3, position=6)]
KINDS = [("words", "u4"), ("uniform", "f8"), ("normal", "f8"), ("uniform", "f4"), ("normal", "f4")]


@pytest.fixture(scope="module")
def from_cpp():
    return np.frombuffer(subprocess.check_output(["test-python-streams"])).reshape(3, len(KINDS), -1, 3)


def test_philox_gives_the_known_answer_of_random123():
    assert Philox().words(4).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


@pytest.mark.parametrize("kind", range(len(KINDS)), ids=["-".join(kind) for kind in KINDS])
@pytest.mark.parametrize("which", range(3), ids=[type(stream).__name__ for stream in STREAMS])
def test_streams_give_the_values_of_cpp(xp, from_cpp, which, kind):
    method, dtype = KINDS[kind]
    expected = from_cpp[which, kind]
    out = xp.zeros(expected.shape, dtype)
    draw = getattr(copy.copy(STREAMS[which]), method)
    draw(out=out[:10])
    draw(out=out[10:-1])
    drawn = np.array(out.tolist())
    assert not drawn[-1].any()
    error = 0
    if xp is not np and method == "normal":  # the bounds of docs/library/random.md, for each device
        radius = np.repeat(np.hypot(*expected.reshape(-1, 2).T), 2).reshape(expected.shape)
        in_single, in_double = (2e-6, 1e-11) if which == 2 else (1e-6 * radius + 4e-7 / radius, 4e-15)
        error = 2 * (in_single if dtype == "f4" else in_double)
    assert (abs(drawn - expected) <= error)[:-1].all()


def test_a_size_gives_a_new_array(from_cpp):
    normals = copy.copy(STREAMS[0]).normal((4, 3), np.float32)
    assert normals.dtype == np.float32
    np.testing.assert_array_equal(normals, from_cpp[0, 4, :4])
    assert Philox().uniform(0).dtype == np.float64


def test_an_odd_count_of_normals_takes_one_word_more():
    stream = Philox()
    stream.normal(3)
    assert stream.position == 4


def test_a_pickled_stream_goes_on_where_it_was(from_cpp):
    stream = Mrg32k3a(7, 3)
    stream.discard(3)
    stream.uniform(3)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(stream)).words(3), from_cpp[1, 0, 0])


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: Philox(-1), "seed must be from 0"),
        (lambda: Mrg32k3a(0, 2**51), "index must be from 0"),
        (lambda: Sobol(0), "dimensions must be from 1"),
        (lambda: Sobol(3).uniform(12), r"need the shape \(points, 3\)"),
        (lambda: Sobol(3, position=1).uniform((2, 3)), "lies within a point"),
        (lambda: Sobol(2, position=2**33 - 2).uniform((2, 2)), "the stream ends"),
        (lambda: Philox().uniform(), "give either"),
        (lambda: Philox().uniform(out=[0.0]), "the type list cannot"),
        (lambda: Philox().uniform(out=np.zeros(8)[::2]), "contiguous"),
        (lambda: Philox().uniform(out=np.zeros((2, 3), order="F")), "contiguous"),
        (lambda: Philox().normal(2, int), "float32 or float64"),
        (lambda: Philox().words(out=np.zeros(2)), "uint32"),
    ],
)
def test_bad_draws_are_refused(draw, message):
    with pytest.raises(InputError, match=message):
        draw()


def test_cupy_arrays_are_filled_on_the_current_stream(cupy, stall):
    out = cupy.zeros(4, "u4")
    for _ in range(2):  # the first round loads the kernels, which would drain the GPU
        with cupy.cuda.Stream(non_blocking=True):
            stall()
            out.fill(1)
            Philox().words(out=out)
        cupy.cuda.runtime.deviceSynchronize()
    assert out.tolist() == Philox().words(4).tolist()
