import inspect


def signature_of(f):
    return inspect.signature(f)
