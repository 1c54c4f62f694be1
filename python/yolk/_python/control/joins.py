"""Finds the form of a thing, and the narrowest form that covers two others."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any

from yolk._python.control.forms import (
    Arrival,
    Copy,
    Form,
    Made,
    Mismatch,
    Numeric,
    Parts,
    Same,
    Storage,
    Values,
    View,
    source_of,
)
from yolk._python.control.lists import Growing, Grown, sizes_of
from yolk._python.values import Bound, Choice, Ref, has_parts, is_stand_in
from yolk._trace import mixes
from yolk._trace.array import Array, Scalar, as_array, doubt_of, order_like
from yolk._trace.changes import Held
from yolk._trace.extents import is_late
from yolk._trace.number import Number
from yolk._trace.selection import Selection
from yolk._trace.trace import current
from yolk._trace.traced import Facet, is_real

_CONTENTS = (list, dict, set, Grown)
_MOST_ITEMS_BEFORE_GROWING = 256


@dataclass(frozen=True)
class Union(Form):
    """Things that have no other form in common, such as None and an array."""

    options: tuple[Form, ...]

    def flatten(self, x: Any, at: Arrival) -> None:
        trace, given = current(), x.options if type(x) is Choice else (x,)
        numbers = [self._number_of(form_of(option, at)) for option in given]
        if len(set(numbers)) < len(numbers):
            raise Mismatch
        tag = trace.integer(numbers[0])
        for old, new in list(enumerate(numbers))[1:]:
            tag = trace.add("map", "where", (x.picks(old), trace.integer(new), tag))
        at.values.append(tag)
        for number, form in enumerate(self.options):
            if number in numbers:
                form.flatten(given[numbers.index(number)], at)
            else:
                at.values += form.blank()

    def blank(self) -> list[int]:
        return [current().integer(0), *[x for form in self.options for x in form.blank()]]

    def build(self, values: Values) -> Choice:
        tag = Number(next(values), int)
        return Choice(tag, tuple([form.build(values) for form in self.options]))

    def _number_of(self, form: Form) -> int:
        for number, option in enumerate(self.options):
            if _try_join(option, form, is_loop=False) is not None:
                return number
        raise Mismatch


def form_of(x: Any, at: Arrival) -> Form:
    return Same(x, at) if _is_outside(x, at) else _general(x, at)


def _is_outside(x: Any, at: Arrival) -> bool:
    """Whether it stays valid after the label. A tuple is always taken apart."""
    kind = type(x)
    if kind is Held:
        return not at.is_inside(x.value)
    if kind is Number:
        return x.step is not None or not at.is_inside(x.value)
    if kind is Scalar:
        parts = (doubt.sure, doubt.tag) if (doubt := doubt_of(x)) else (x,)
        return not any(at.is_inside(part.value) for part in parts)
    if kind is Array:
        source, shifts = source_of(x)
        places = source, *[shift.index for shift in shifts]
        return not (any(map(at.is_inside, places)) or at.has_inside(x.layout.extents))
    if kind is Ref:
        return x.step is not None or not at.is_inside(x)
    if kind is Selection:
        return _is_outside(x.full, at) and _is_outside(x.mask, at)
    if kind is Bound or is_real(x, Facet):
        return _is_outside(x.owner if kind is Bound else x.array, at)
    return not (has_parts(x) or kind in (*_CONTENTS, Choice))


def _general(x: Any, at: Arrival) -> Form:
    """A form that other things may have too."""
    kind = type(x)
    if kind is Held:
        return Storage(x.order)
    if mixes.is_number(x):
        return Numeric(mixes.Mix.of(x))
    if kind in (Array, Selection):
        return _of_array(as_array(x), at)
    if kind is Choice:
        return Union(tuple([form_of(option, at) for option in x.options]))
    if kind is Grown:
        items = [x.item, *[_as_item(form_of(item, at)) for item in x.appended]]
        return Growing(_join_all(items), x.capacity, *sizes_of(x))
    if has_parts(x) or kind in _CONTENTS:
        parts = tuple([form_of(item, at) for item in Parts.items_of(x)])
        return Parts(kind, tuple(x) if kind in (dict, set) else (), parts)
    if kind is Ref and x.step is None and type(x.contents) in _CONTENTS:
        contents = _general(at.paths.content(at.state, x), at)
        return Made(x.kind, contents, x.is_sealed or not at.is_inside(x))
    raise Mismatch


def _of_array(x: Array, at: Arrival) -> Form:
    root, (source, _) = x.cell.root, source_of(x)
    if root.has_twin:
        raise Mismatch
    order, is_sure = order_like(x)
    is_whole = x.cell is root and x.layout == root.base and not root.is_partial
    # A write to a copy of an array from outside is checked against that array.
    is_guarded = not at.is_inside(root) and not x.is_writeable
    is_partial = not is_whole or (is_guarded and root.buffer is None)
    order = order or tuple(range(x.ndim))
    shape = tuple([None if at.has_inside((n,)) else n for n in x.shape])
    flags = is_sure, x.is_writeable or is_guarded, is_partial, root.is_listed
    copy = Copy(shape, x.dtype, order, *flags, is_flexible=at.is_flexible)
    view = View(source, x.shape, x.layout.strides, x.is_writeable, copy)
    is_steady = not is_late(*x.shape, *x.layout.strides, *source.base.shape)
    is_of_outside = x.size != 0 and is_steady and not at.is_inside(source)
    if x.cell is root and x.layout == root.base:
        views = tuple([known for known in root.starts if not at.is_inside(known.source)])
    else:
        views = (view,) * is_of_outside
    copy = dataclasses.replace(copy, views=views)
    return dataclasses.replace(view, copy=copy) if is_of_outside else copy


def _as_item(form: Form) -> Form:
    """For an item of a growing list, which keeps its elements in columns."""
    if type(form) is Same and not _is_constant(form):
        form = _general(form.x, form.at)
    if type(form) is View:
        form = form.copy
    if type(form) is Copy and not form.is_partial:
        shape = tuple([None if is_late(n) else n for n in form.shape])
        if None in shape[1:] or (None in shape and form.order[0]):
            raise Mismatch
        return dataclasses.replace(form, shape=shape, is_listed=True)
    if type(form) is Parts and form.kind is tuple:
        return Parts(tuple, (), tuple(map(_as_item, form.parts)))
    if type(form) not in (Same, Numeric):
        raise Mismatch
    return form


def _is_constant(form: Form) -> bool:
    """Whether it is one such as None, a string or a class."""
    if type(form) is not Same:
        return False
    x = form.x
    return not (is_stand_in(x) or mixes.is_number(x) or type(x) in (Held, int))


def join(a: Form, b: Form, is_loop: bool) -> Form:
    """A loop joins things of different kinds only with constants. It peels a turn instead."""
    if Union not in (type(a), type(b)) and (found := _try_join(a, b, is_loop)) is not None:
        return found
    options = list(_options(a))
    for form in _options(b):
        for number, option in enumerate(options):
            if (found := _try_join(option, form, is_loop)) is not None:
                options[number] = found
                break
        else:
            options.append(form)
    varying = [form for form in options if not _is_constant(form)]
    if not all(map(_may_be_option, varying)) or (is_loop and len(varying) > 1):
        raise Mismatch
    return Union(tuple(options))


def _options(form: Form) -> tuple[Form, ...]:
    return form.options if type(form) is Union else (form,)


def _may_be_option(form: Form) -> bool:
    """The contents of one object may not."""
    return type(form) is not Growing and not (type(form) is Parts and form.kind in _CONTENTS)


def _try_join(a: Form, b: Form, is_loop: bool) -> Form | None:
    try:
        return _join_alike(a, b, is_loop)
    except Mismatch:
        return None


def _join_alike(a: Form, b: Form, is_loop: bool) -> Form:
    if type(a) is Same and a == b:
        return a
    a, b = (_general(x.x, x.at) if type(x) is Same else x for x in (a, b))
    match a, b:
        case Storage(), Storage():
            return a
        case Numeric(), Numeric() if (mix := a.mix | b.mix).dtype is not None:
            return Numeric(mix)
        case View(), View() if a == b:
            return dataclasses.replace(a, copy=a.copy | b.copy)
        case Copy() | View(), Copy() | View():
            return getattr(a, "copy", a) | getattr(b, "copy", b)  # type: ignore[operator]
        case Made(), Made() if a.kind is b.kind:
            contents = _join_alike(a.contents, b.contents, is_loop)
            return Made(a.kind, contents, a.is_sealed or b.is_sealed)
        case Parts(), Parts() if (a.kind, a.keys, len(a.parts)) == (b.kind, b.keys, len(b.parts)):
            parts = [join(*pair, is_loop) for pair in zip(a.parts, b.parts, strict=True)]
            return Parts(a.kind, a.keys, tuple(parts))
    return _growing(a, b)


def _growing(*lists: Form) -> Growing:
    items, rooms, sizes = [], [0], list[int]()
    for form in lists:
        if type(form) is Growing:
            items.append(form.item)
            rooms.append(form.room)
            sizes += form.least, form.most
        elif (
            type(form) is Parts
            and form.kind is list
            and len(form.parts) <= _MOST_ITEMS_BEFORE_GROWING
        ):
            items += map(_as_item, form.parts)
            sizes.append(len(form.parts))
        else:
            raise Mismatch
    return Growing(_join_all(items), max(rooms), min(sizes), max(sizes))


def _join_all(items: list[Form]) -> Form:
    return _as_item(functools.reduce(functools.partial(_join_alike, is_loop=True), items))
