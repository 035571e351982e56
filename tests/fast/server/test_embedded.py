"""The embedded server's folder, and the commands that find the games in it."""

import pytest

from rednines.server.embedded import EmbeddedServer
from tests.support.commands import call_rednines, one_line


@pytest.fixture
def start(servers, redis):
    """Gives an embedded server on a folder, and an instance whose games are in it."""

    def start(folder):
        embedded = EmbeddedServer(folder)
        embedded.claim_folder()
        servers.run(embedded)
        return embedded, servers.instance(redis, redis_url=embedded.url)

    return start


def test_a_data_folder_may_have_a_long_and_odd_name(start, tmp_path):
    folder = tmp_path / ("Zoë's games? 100% " * 7).strip()
    _, instance = start(folder)
    assert instance.api.create().view()["status"] == "playing"
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_command_finds_the_games_whether_or_not_the_server_runs(start, tmp_path):
    def count():
        return call_rednines("games", "abort", "--all", data_dir=tmp_path)

    assert f"{tmp_path} holds no games" in one_line(count())
    embedded, instance = start(tmp_path)
    instance.api.create()
    assert count().stdout.startswith("This would abort 1 game.")
    instance.stop()
    embedded.stop()
    assert count().stdout.startswith("This would abort 1 game.")
    assert not embedded.answers()


def test_check_looks_at_the_server_only_if_it_runs(start, tmp_path):
    assert "it was not checked" in call_rednines("check", data_dir=tmp_path).stdout
    start(tmp_path)
    assert call_rednines("check", data_dir=tmp_path).stdout == "No fault found.\n"
