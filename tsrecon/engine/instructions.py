"""Single machine instructions that numba has no word for. Each is given twice: in Python, and for LLVM.

A word is eight bytes as one int64, with the first byte lowest. The caller sees to it that all the bytes are there.
"""

from functools import cache
from typing import Any

from tsrecon.engine.kernels import lowered_as

WORD = 8
VECTOR = 64
"""The bytes that `places_of` compares at once, with SIMD instructions."""


def _load(context: Any, builder: Any, signature: Any, arguments: Any, size: int) -> Any:
    """`size` bytes of the first argument, from the place that the second gives."""
    from llvmlite import ir
    from numba.core import cgutils

    assert signature.args[0].layout == "C"
    data = context.make_array(signature.args[0])(context, builder, arguments[0])
    i = context.cast(builder, arguments[1], signature.args[1], signature.return_type)
    if context.enable_boundscheck:
        for place in (i, builder.add(i, i.type(size - 1))):
            cgutils.do_boundscheck(context, builder, place, data.nitems)
    address = builder.bitcast(builder.gep(data.data, [i]), ir.VectorType(ir.IntType(8), size).as_pointer())
    return builder.load(address, align=1)


def _word_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    loaded = _load(context, builder, signature, arguments, WORD)
    return builder.bitcast(loaded, context.get_value_type(signature.return_type))


@lowered_as(_word_at)
def word_at(data: Any, i: int) -> int:
    return int.from_bytes(data[i : i + WORD], "little", signed=True)


def _places_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    loaded = _load(context, builder, signature, arguments, VECTOR)

    def everywhere(value: Any) -> Any:
        byte, vector = builder.trunc(value, loaded.type.element), loaded.type(None)
        for place in range(VECTOR):
            vector = builder.insert_element(vector, byte, loaded.type.element(place))
        return vector

    is_equal = builder.icmp_unsigned("==", loaded, everywhere(arguments[2]))
    is_wanted = builder.or_(is_equal, builder.icmp_unsigned("<", loaded, everywhere(arguments[3])))
    word = context.get_value_type(signature.return_type)
    if not builder.module.triple.startswith(("aarch64", "arm64")):
        return builder.bitcast(is_wanted, word)
    return _gathered_on_arm(builder, builder.sext(is_wanted, loaded.type), word)


def _gathered_on_arm(builder: Any, answers: Any, word: Any) -> Any:
    """ARM has no instruction for a bit from each byte. Each keeps its own bit, and neighbours are added up."""
    from llvmlite import ir
    from numba.core import cgutils

    bits = builder.and_(answers, answers.type([1 << place % 8 for place in range(VECTOR)]))
    register, places = ir.VectorType(ir.IntType(8), 16), ir.VectorType(ir.IntType(32), 16)
    parts = [builder.shuffle_vector(bits, bits, places(list(range(i, i + 16)))) for i in range(0, VECTOR, 16)]
    kind = ir.FunctionType(register, [register, register])
    add_neighbours = cgutils.get_or_insert_function(builder.module, kind, "llvm.aarch64.neon.addp.v16i8")
    fours = builder.call(add_neighbours, [builder.call(add_neighbours, parts[i : i + 2]) for i in (0, 2)])
    eights = builder.bitcast(builder.call(add_neighbours, [fours, fours]), ir.VectorType(word, 2))
    return builder.extract_element(eights, word(0))


@lowered_as(_places_of)
def places_of(data: Any, i: int, byte: int, below: int) -> int:
    """A bit for each of the `VECTOR` bytes from `i` on, which is set where it is this byte, or is below that one."""
    bits = int(bytes(data[i : i + VECTOR]).translate(_binary_digits(byte, below))[::-1], 2)
    return bits - (bits >> 63 << 64)


@cache
def _binary_digits(byte: int, below: int) -> bytes:
    return b"".join(b"1" if each == byte or each < below else b"0" for each in range(256))


@lowered_as(lambda context, builder, _, arguments: builder.cttz(arguments[0], _false()))
def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set, or 64."""
    return (bits & -bits).bit_length() - 1 if bits else 64


@lowered_as(lambda context, builder, _, arguments: builder.bswap(arguments[0]))
def reversed_bytes(word: int) -> int:
    return int.from_bytes(word.to_bytes(WORD, "little", signed=True), "big", signed=True)


def _move_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    from numba.core import cgutils

    data = context.make_array(signature.args[0])(context, builder, arguments[0])
    to, start, size = arguments[1:]
    cgutils.raw_memmove(builder, builder.gep(data.data, [to]), builder.gep(data.data, [start]), size, 1)
    return builder.add(to, size)


@lowered_as(_move_bytes)
def move_bytes(data: Any, to: int, start: int, size: int) -> int:
    """The two spans may overlap. Return where the moved one now ends."""
    data[to : to + size] = data[start : start + size]
    return to + size


def _unlikely(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    from llvmlite import ir
    from numba.core import cgutils

    is_so = context.is_true(builder, signature.args[0], arguments[0])
    kind = ir.FunctionType(is_so.type, [is_so.type, is_so.type])
    expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
    return builder.zext(builder.call(expect, [is_so, _false()]), context.get_value_type(signature.return_type))


@lowered_as(_unlikely)
def unlikely(condition: int) -> int:
    """The condition, with a hint that the code for it belongs out of a hot loop's way."""
    return 1 if condition else 0


def _false() -> Any:
    from numba.core import cgutils

    return cgutils.false_bit
