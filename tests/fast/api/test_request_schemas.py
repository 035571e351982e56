from rednines.api.schemas import deliveries, requests, sandbox  # noqa: F401
from rednines.api.schemas.request_fields import Request


def kinds_of(kind):
    return [kind, *(one for child in kind.__subclasses__() for one in kinds_of(child))]


def test_no_request_declares_what_its_load_would_ignore():
    assert requests.CardToLay in kinds_of(Request)
    for kind in kinds_of(Request):
        assert not any(kind.resolve_hooks().values()), kind
        for name, one in kind().fields.items():
            assert not any((one.data_key, one.attribute, one.pre_load, one.post_load)), name
