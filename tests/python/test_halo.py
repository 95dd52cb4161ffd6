"""Runs on any number of ranks. The expected halos come from numpy.pad on the whole field."""

import gc
import math
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from multigrain import InputError, halo
from multigrain.halo import Exchange, Field, Fill, Grid

UNSET = 99


def numbered(shape, dtype="float64"):
    return (np.arange(math.prod(shape)).reshape(shape) % 97 + 1).astype(dtype)


def host(array):
    return array.get() if hasattr(array, "get") else array


def local(grid, whole, width=1):
    """This rank's block of `whole`, in an unset halo."""
    array = np.full(grid.array_shape(width) + whole.shape[grid.ndim :], UNSET, whole.dtype)
    array[grid.block(width)] = whole[grid.owned]
    return array


def window(grid, padded, width=1):
    """This rank's block of a padded whole field, with its halo."""
    sizes = grid.array_shape(width)
    return padded[
        tuple(slice(part.start, part.start + size) for part, size in zip(grid.owned, sizes, strict=True))
    ]


def wrapped(grid, whole, width=1):
    pads = np.broadcast_to(width, (grid.ndim, 2)).tolist() + [[0, 0]] * (whole.ndim - grid.ndim)
    return window(grid, np.pad(whole, pads, "wrap"), width)


def assert_same(array, expected):
    np.testing.assert_array_equal(host(array), expected)


@pytest.fixture(scope="module")
def torus():
    with Grid((9, 7), periodic=True) as grid:
        yield grid


@pytest.fixture(scope="module")
def walled():
    with Grid((9, 7)) as grid:
        yield grid


def test_the_blocks_tile_the_grid(torus):
    owners = np.zeros(torus.shape)
    for rank in range(torus.size):
        owners[torus.owned_by(rank)] += 1
    assert (owners == 1).all()
    assert owners[torus.owned].shape == torus.block_shape


def test_a_square_is_cut_into_rows_which_are_contiguous_in_c_order():
    grid = Grid((12, 12))
    assert grid.ranks == (grid.size, 1)


def test_ranks_blocks_and_slices_set_the_decomposition(torus):
    rank, size = torus.rank, torus.size
    assert Grid((6, 6), ranks=(1, 0)).block_shape == (6, 6 // size)
    sizes = list(range(1, size + 1))
    assert Grid((sum(sizes), 4), blocks=(sizes, None)).block_shape == (rank + 1, 4)
    backwards = slice(2 * (size - 1 - rank), 2 * (size - rank))
    assert Grid((5, 2 * size), owned=(slice(None), backwards)).owned == (slice(0, 5), backwards)


def test_the_interior_and_the_rim_cover_the_block_once():
    grid = Grid((18, 11), periodic=(True, False), ranks=(0, 1))
    visits = np.zeros(grid.array_shape(2))
    for box in [grid.interior(2), *grid.rim(2)]:
        visits[box] += 1
    assert_same(visits, np.pad(np.ones(grid.block_shape), 2))
    rows = grid.block_shape[0]
    assert grid.interior(2) == (slice(4, rows), slice(2, 13))
    assert grid.interior(2, reach=1) == (slice(3, rows + 1), slice(2, 13))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("shape", "width"), [((11,), 2), ((9, 7), 1), ((9, 7), ((2, 0), (1, 3))), ((6, 5, 4), 2), ((2, 1), 3)]
)
def test_periodic_halos_wrap_around(xp, shape, width, order):
    grid, whole = Grid(shape, periodic=True), numbered(shape)
    u = xp.array(local(grid, whole, width), order=order)
    with Exchange(grid, u, width=width) as exchange:
        exchange.run()
    if all(grid.block_shape):
        assert_same(u, wrapped(grid, whole, width))


@pytest.mark.parametrize("variant", ["sync", "async", "persistent"])
@pytest.mark.parametrize("transport", ["staged", "ipc"])
def test_one_exchange_takes_arrays_of_any_types(xp, torus, variant, transport):
    types = ["bool", "int8", "uint16", "int32", "int64", "float16", "float32", "complex64", "complex128"]
    wholes = [(numbered(torus.shape) % 5).astype(dtype) for dtype in types]
    arrays = [xp.asarray(local(torus, whole)) for whole in wholes]
    with Exchange(torus, arrays, variant=variant, transport=transport) as exchange:
        exchange.run()
    assert (exchange.variant, exchange.transport) == (variant, transport)
    for array, whole in zip(arrays, wholes, strict=True):
        assert_same(array, wrapped(torus, whole))


def test_a_view_with_gaps_is_exchanged_in_place(xp, torus):
    rows, columns = torus.array_shape()
    parent = xp.zeros((rows + 3, 2 * columns))
    view = parent[1 : rows + 1, ::2]
    view[...] = xp.asarray(local(torus, numbered(torus.shape)))
    with Exchange(torus, view) as exchange:
        exchange.run()
    expected = np.zeros(parent.shape)
    expected[1 : rows + 1, ::2] = wrapped(torus, numbered(torus.shape))
    assert_same(parent, expected)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_components_may_lie_along_any_axis(xp, torus, axis):
    whole = numbered((*torus.shape, 3))
    q = xp.asarray(np.moveaxis(local(torus, whole), -1, axis).copy())
    with Exchange(torus, Field(q, component_axis=axis)) as exchange:
        exchange.run()
    assert_same(q, np.moveaxis(wrapped(torus, whole), -1, axis))


def test_without_corners_they_are_left_alone(torus):
    u = local(torus, numbered(torus.shape))
    Exchange(torus, u, corners=False).run()
    expected = wrapped(torus, numbered(torus.shape))
    expected[np.ix_([0, -1], [0, -1])] = UNSET
    assert_same(u, expected)


def test_one_layer_of_a_wider_halo_can_be_filled(torus):
    u = local(torus, numbered(torus.shape), 2)
    Exchange(torus, Field(u, width=1, array_width=2)).run()
    assert_same(u, np.pad(wrapped(torus, numbered(torus.shape)), 1, constant_values=UNSET))


def test_a_staggered_axis_has_one_more_value(torus):
    u = local(torus, numbered(torus.shape), ((1, 2), 1))
    assert u.shape == torus.array_shape(1, staggered=(True, False))
    Exchange(torus, Field(u, staggered=(True, False))).run()
    assert_same(u, wrapped(torus, numbered(torus.shape), ((1, 2), (1, 1))))


@pytest.mark.parametrize(
    ("fill", "pad"),
    [
        (None, {"constant_values": UNSET}),
        (Fill.value(-2.5), {"constant_values": -2.5}),
        (Fill.zero_gradient(), {"mode": "edge"}),
        (Fill.mirror(), {"mode": "symmetric"}),
    ],
)
def test_fills_pad_the_walls(xp, walled, fill, pad):
    whole = numbered(walled.shape)
    u = xp.asarray(local(walled, whole, 2))
    with Exchange(walled, Field(u, boundary=fill), width=2) as exchange:
        exchange.run()
    assert_same(u, window(walled, np.pad(whole, 2, **pad), 2))


def test_fills_go_by_axis_side_and_component(xp, walled):
    whole = numbered((*walled.shape, 2))
    q = xp.asarray(local(walled, whole))
    boundary = [(Fill.value([-1, -2]), Fill.odd_mirror()), Fill.mirror(1)]
    with Exchange(walled, Field(q, boundary=boundary)) as exchange:
        exchange.run()
    padded = np.pad(whole, [(1, 1), (0, 0), (0, 0)], "edge")
    padded[0], padded[-1] = [-1, -2], -padded[-1]
    padded = np.pad(padded, [(0, 0), (1, 1), (0, 0)], "edge")
    padded[:, [0, -1], 1] *= -1
    assert_same(q, window(walled, padded))


def test_a_function_is_asked_anew_with_global_indices(xp, walled):
    u = xp.asarray(local(walled, numbered(walled.shape, "float32")))
    time = 0
    with Exchange(walled, Field(u, boundary=Fill.function(lambda i, j: time + 100 * i + j))) as exchange:
        gc.collect()
        for time in (0.5, 7):
            exchange.run()
            padded = time + np.add.outer(100 * np.arange(-1, 10), np.arange(-1, 8))
            padded[1:-1, 1:-1] = numbered(walled.shape)
            assert_same(u, window(walled, padded))


def test_the_exception_of_a_function_reaches_the_caller():
    grid = Grid((6, 4), ranks=(0, 1))
    u = np.zeros(grid.array_shape())
    with pytest.raises(ZeroDivisionError):
        Exchange(grid, Field(u, boundary=Fill.function(lambda i, j: 1 // 0))).run()


def test_the_reverse_exchange_adds_the_halos_into_their_owners(xp, torus):
    u = xp.ones(torus.array_shape())
    with Exchange(torus, u, reverse=True) as exchange:
        exchange.run()
    expected = np.zeros(torus.shape)
    for rank in range(torus.size):
        cells = [np.arange(part.start - 1, part.stop + 1) for part in torus.owned_by(rank)]
        np.add.at(expected, np.ix_(cells[0] % 9, cells[1] % 7), 1)
    assert_same(u[torus.block()], expected[torus.owned])


def test_work_can_go_between_start_and_finish(xp, torus):
    u = xp.asarray(local(torus, numbered(torus.shape)))
    with Exchange(torus, u, transport="staged") as exchange:
        with exchange.start() as pending:
            with pytest.raises(InputError, match="has not been finished"):
                exchange.start()
            while not pending.progress():
                pass
        assert_same(u, wrapped(torus, numbered(torus.shape)))
        u[torus.block()] *= 2
        exchange.start()
        pending.finish()  # of the earlier exchange
        with pytest.raises(InputError, match="has not been finished"):
            exchange.run()
    assert_same(u, 2 * wrapped(torus, numbered(torus.shape)))


def test_another_thread_may_run_an_exchange(torus):
    first, second = (local(torus, numbered(torus.shape)) for _ in range(2))
    with Exchange(torus, first) as exchange, ThreadPoolExecutor(1) as pool:
        pool.submit(exchange.run).result()
        exchange.rebind(0, second)
        pool.submit(lambda: exchange.start().finish()).result()
    assert_same([first, second], [wrapped(torus, numbered(torus.shape))] * 2)


def test_rebind_swaps_arrays_of_one_layout(xp, torus):
    first, second = (xp.asarray(local(torus, numbered(torus.shape))) for _ in range(2))
    with Exchange(torus, first) as exchange:
        with pytest.raises(InputError, match="needs the dtype, shape, strides and device"):
            exchange.rebind(0, second.astype("float32"))
        exchange.rebind(0, second)
        exchange.run()
    assert_same(first, local(torus, numbered(torus.shape)))
    assert_same(second, wrapped(torus, numbered(torus.shape)))


def test_statistics_count_the_bytes_sent():
    grid = Grid((12, 5), periodic=(True, False), ranks=(0, 1))
    with Exchange(grid, np.zeros(grid.array_shape())) as exchange:
        exchange.run()
        assert exchange.statistics().intra_node_bytes == (2 * 5 * 8 if grid.size > 1 else 0)


def test_a_field_is_scattered_and_gathered_whole(xp, walled):
    whole = numbered((3, *walled.shape))
    field = Field(xp.zeros((3, *walled.array_shape(2))), width=2, component_axis=0)
    root = walled.size - 1
    halo.scatter(walled, field, whole if walled.rank == root else None, root=root)
    assert_same(field.array[(..., *walled.block(2))], whole[(..., *walled.owned)])
    gathered = halo.gather(walled, field)
    assert_same(gathered, whole if walled.rank == 0 else None)
    with pytest.raises(InputError, match=r"the shape \(9, 7\), not \(3, 9, 7\)"):
        halo.scatter(walled, field, whole[0])


def read_only(array):
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (np.ndarray.tolist, "the type list cannot be written in place"),
        (read_only, "read-only"),
        (lambda u: u.astype(u.dtype.newbyteorder()), "foreign byte order"),
        (lambda u: u.astype(object), "dtype object is not supported"),
        (lambda u: u.astype("f8,f8"), "is not supported"),
        (lambda u: u.astype("f8,f4")["f0"], "not whole elements"),
        (lambda u: u[::-1], "reversed or broadcast"),
        (lambda u: np.lib.stride_tricks.as_strided(u, strides=(0, 8)), "reversed or broadcast"),
        (lambda u: np.lib.stride_tricks.as_strided(u, strides=(8, 8)), "stride along axis"),
        (unaligned, "not aligned"),
        (np.ma.array, "mask"),
        (lambda u: np.pad(u, 1), "has the shape"),
        (lambda u: Field(u, width=(1, 1, 1)), "width has 3 entries, but needs 2"),
        (lambda u: Field(u, boundary=0), "takes fills"),
        (lambda u: Field(u.astype("int32"), boundary=Fill.value(0.5)), "0.5, which int32 cannot hold"),
        (lambda u: Field(u.astype("float32"), boundary=Fill.value(1e300)), "which float32 cannot hold"),
        (lambda u: Field(u, boundary=Fill.value(np.ma.masked)), "masked values"),
        (lambda u: Field(u, boundary=Fill.value([np.ones((2, 2)), np.ones((2, 3))])), "ValueError"),
        (lambda u: Field(u, boundary=Fill.mirror(-1)), "a flipped component must be from 0"),
        (lambda u: Field(u, boundary=Fill.value(1j)), "values of complex128"),
        (lambda u: Field(u, boundary=Fill.value([1, 2])), r"the shape \(2,\)"),
    ],
)
def test_what_one_rank_cannot_use_in_place_is_refused_on_all(walled, spoil, message):
    u = np.zeros(walled.array_shape())
    last = walled.size - 1
    with pytest.raises(InputError, match=f"on rank {last}: .*{message}"):
        Exchange(walled, [spoil(u) if walled.rank == last else u])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"owned": (slice(0, 9, 2), slice(None))}, "a slice without a step"),
        ({"owned": (slice(-3, None), slice(None))}, "the start of an owned slice"),
        ({"shape": (9, (7, 1))}, "shape must be an integer"),
        ({"blocks": (3, None)}, "blocks takes a list"),
    ],
)
def test_one_ranks_bad_option_of_a_grid_is_refused_on_all(walled, options, message):
    last = walled.size - 1
    with pytest.raises(InputError, match=f"^halo grid on rank {last}: .*{message}"):
        Grid(**{"shape": (9, 7)} | (options if walled.rank == last else {}))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"variant": None}, "'None' is not one of"), ({"reverse": "no"}, "True or False")],
)
def test_one_ranks_bad_option_of_an_exchange_is_refused_on_all(walled, options, message):
    with pytest.raises(InputError, match=message):
        Exchange(walled, np.zeros(walled.array_shape()), **(options if walled.rank == 0 else {}))


def test_dtypes_of_one_size_must_still_be_the_same_on_all_ranks(walled):
    if walled.size == 1:
        pytest.skip("needs several ranks")
    u = np.zeros(walled.array_shape(), "int64" if walled.rank == 0 else "float64")
    for use in Exchange, halo.gather, lambda *field: halo.scatter(*field, np.ones(walled.shape, "int8")):
        with pytest.raises(InputError, match="dtypes must be the same on all ranks"):
            use(walled, u)


def test_a_mask_is_not_lost_in_a_scatter(walled):
    with pytest.raises(InputError, match="its mask would be lost"):
        halo.scatter(walled, np.zeros(walled.array_shape()), np.ma.masked_all(walled.shape))


def test_a_reverse_exchange_names_the_dtype_that_it_cannot_add(walled):
    with pytest.raises(InputError, match="cannot add values of float16"):
        Exchange(walled, np.zeros(walled.array_shape(), "float16"), reverse=True)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Grid((2, 2, 2, 2)), "one to three axes"),
        (lambda: Grid((4, 0)), "shape must be from 1"),
        (lambda: Grid((4.0, 4)), "shape must be an integer"),
        (lambda: Grid((4, 4), periodic=[True]), "periodic has 1 entries"),
        (lambda: Grid((4, 4), periodic="x"), "True or False"),
        (lambda: Grid(4, comm=0), "comm must be None or an mpi4py communicator, not int"),
        (lambda: Exchange(Grid(8), [], variant="fast"), "'fast' is not one of sync, async, persistent, auto"),
    ],
)
def test_bad_options_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_an_array_lives_until_its_exchange_is_closed(torus):
    u = local(torus, numbered(torus.shape))
    alive = weakref.ref(u)
    exchange = Exchange(torus, u)
    del u
    exchange.run()
    assert_same(alive(), wrapped(torus, numbered(torus.shape)))
    exchange.close()
    exchange.close()
    assert alive() is None
    with pytest.raises(InputError, match="this exchange has been closed"):
        exchange.run()


def test_an_exchange_outlives_its_grid():
    with Grid((9, 7), periodic=True) as grid:
        u, expected = local(grid, numbered(grid.shape)), wrapped(grid, numbered(grid.shape))
        exchange = Exchange(grid, u)
    exchange.run()
    assert_same(u, expected)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_ranks_may_collect_garbage_in_any_order_and_on_any_thread(xp, torus):
    u = xp.asarray(local(torus, numbered(torus.shape)))
    garbage = [Exchange(torus, u, transport=transport) for transport in ("ipc", "staged", "ipc")]
    del garbage[torus.rank % 3]
    with Exchange(torus, u) as exchange:
        collector = threading.Thread(target=garbage.clear)
        collector.start()
        collector.join()
        exchange.run()
    assert_same(u, wrapped(torus, numbered(torus.shape)))


@pytest.mark.parametrize("transport", ["staged", "ipc"])
@pytest.mark.parametrize("split", [False, True])
def test_cupy_work_is_ordered_on_the_stream_that_is_current_at_each_call(
    cupy, stall, torus, transport, split
):
    whole = numbered(torus.shape)
    fresh = cupy.asarray(local(torus, whole))
    u, seen = cupy.zeros_like(fresh), cupy.zeros_like(fresh)
    with Exchange(torus, u, transport=transport) as exchange:
        # The first round loads the kernels, which would drain the GPU.
        for factor in (1, 2, 3):
            first, second = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
            cupy.cuda.runtime.deviceSynchronize()
            with first:
                stall()
                cupy.multiply(fresh, factor, out=u)
                pending = exchange.start() if split else exchange.run()
            with second if split else first:
                if split:
                    pending.finish()
                cupy.copyto(seen, u)
            cupy.cuda.runtime.deviceSynchronize()
            assert_same(seen, factor * wrapped(torus, whole))


def test_cupy_arrays_of_other_libraries_are_refused_since_their_stream_is_unknown(cupy, torus):
    class Tensor:
        def __dlpack__(self, **options):
            return cupy.zeros(torus.array_shape()).__dlpack__(**options)

    with pytest.raises(InputError, match="cupy.from_dlpack"):
        Exchange(torus, Tensor())
