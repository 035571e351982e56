"""Checks of how the service uses its libraries. They do not cover every use of a private part.

They check that no library is patched, that our subclasses of gunicorn still fit it, that the HTTP
layer uses no private name, and that redis-py accepts our command packer. If one fails after an
upgrade, fix the code that it names before you move the version bound in pyproject.toml.
"""

import ast
import inspect
import logging
from pathlib import Path

import apispec
import flask
import flask_smorest
import gunicorn.workers
import marshmallow
import pytest
import webargs

from rednines import logs
from rednines.server import master, worker
from rednines.store.connection import client_for
from rednines.store.connection.master import _Packer
from tests.support.servers import ROOT


def patches_in(source):
    """Where the code assigns to something that it imported from a library."""
    nodes = list(ast.walk(ast.parse(source)))
    imported = {
        (name.asname or name.name).partition(".")[0]
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in node.names
        if not getattr(node, "module", name.name).startswith("rednines")
    }
    changed = [
        *(n for n in nodes if isinstance(n, ast.Attribute) and not isinstance(n.ctx, ast.Load)),
        *(n.args[0] for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func) == "setattr"),
    ]
    return [text for text in map(ast.unparse, changed) if text.partition(".")[0] in imported]


def test_nothing_assigns_to_a_part_of_a_library():
    found = [patches_in(file.read_text()) for file in (ROOT / "service").rglob("*.py")]
    assert len(found) > 100
    assert not any(found)


@pytest.mark.parametrize(
    "source",
    [
        "from gunicorn.http import wsgi\nwsgi.Response = Ours",
        "import gunicorn.http\nsetattr(gunicorn.http, 'Response', Ours)",
    ],
)
def test_a_patch_would_be_found(source):
    assert patches_in(source)


def subclasses_of_gunicorn():
    return [
        kind
        for module in (master, worker)
        for _, kind in inspect.getmembers(module, inspect.isclass)
        if kind.__module__ == module.__name__ and kind.__base__.__module__.startswith("gunicorn")
    ]


def test_each_method_that_we_override_is_gunicorns_and_is_called_by_it():
    """A public method in these classes is an override. Our own methods start with `_`."""
    kinds = subclasses_of_gunicorn()
    assert worker.Worker in kinds
    source = "".join(file.read_text() for file in Path(gunicorn.__file__).parent.rglob("*.py"))
    for kind in kinds:
        for name, ours in vars(kind).items():
            if name == "server_class":  # gunicorn leaves it None, for a subclass to give.
                assert (kind.__base__.server_class, "self.server_class(" in source) == (None, True)
            elif inspect.isfunction(ours) and not name.startswith("_"):
                theirs = inspect.signature(getattr(kind.__base__, name))
                assert list(inspect.signature(ours).parameters) == list(theirs.parameters), name
                assert f"self.{name}" in source, name


def test_what_we_keep_on_a_gunicorn_object_does_not_replace_something_of_its_own():
    for kind in subclasses_of_gunicorn():
        bases = "".join(inspect.getsource(base) for base in kind.__mro__[1:-1])
        for node in ast.walk(ast.parse(inspect.getsource(kind))):
            is_stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if is_stored and node.attr.startswith("_"):
                assert f"self.{node.attr}" not in bases


def test_gunicorn_still_words_its_messages_as_the_redaction_expects():
    """`logs` must redact each gunicorn message that can quote a part of a request."""
    folder, worded = Path(gunicorn.workers.__file__).parent, set()
    for name in ("base.py", "base_async.py", "ggevent.py"):
        for function in ast.walk(ast.parse((folder / name).read_text())):
            if getattr(function, "name", None) in ("handle", "handle_request", "handle_error"):
                worded |= set(messages_in(function))
    assert logs._DROPPED_CLIENT in worded
    quoting = [text for text in worded if "%" in text or "{" in text]
    assert len(quoting) == 3
    for text in quoting:
        filled = text.replace("%s", "SECRET").format(ip="::1", error="SECRET")
        record = logging.makeLogRecord({"msg": filled})
        assert logs._redact(record)
        assert "SECRET" not in record.getMessage()


def messages_in(function):
    """The texts that a function logs above the level `debug`."""
    nodes = list(ast.walk(function))
    assigned = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
    for node in nodes:
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        if called.startswith("self.log.") and called not in ("self.log.debug", "self.log.access"):
            text = node.args[0]
            if isinstance(text, ast.Call):  # name.format(…)
                text = assigned[ast.unparse(text.func.value)]
            yield ast.literal_eval(text)


def private_names_in(source):
    """The names with one leading underscore that the code defines, uses or imports."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute | ast.FunctionDef | ast.alias):
            names.add(getattr(node, "attr", None) or node.name)
        elif isinstance(node, ast.ImportFrom):
            names.update((node.module or "").split("."))
    return {name for name in names if name.startswith("_") and not name.startswith("__")}


def test_the_http_layer_shares_no_private_name_with_its_libraries():
    """This way it neither uses a library's private name nor overrides one by accident."""

    def in_folders(*folders):
        return {
            name
            for folder in folders
            for file in folder.rglob("*.py")
            for name in private_names_in(file.read_text())
        }

    libraries = (apispec, flask, flask_smorest, marshmallow, webargs)
    theirs = in_folders(*(Path(one.__file__).parent for one in libraries))
    package = ROOT / "service/rednines"
    ours = in_folders(package / "api", package / "sandbox")
    ours |= private_names_in((package / "factory.py").read_text())
    assert {"_deserialize", "_register_error_handlers", "_get_current_object"} <= theirs
    assert ours & theirs == set()


def test_redis_py_uses_our_packer_and_it_packs_what_its_own_would(redis):
    command = ("CLUSTER SLOTS", "é", b"\xff", 12, "")
    ours = client_for(redis.url).master_of("", 0).redis.connection_pool.make_connection()
    stock = redis.client.connection_pool.make_connection()
    assert isinstance(ours._command_packer, _Packer)
    assert ours.pack_command(*command) == stock.pack_command(*command)
