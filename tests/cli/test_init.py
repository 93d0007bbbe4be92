"""`webassay init`, and the gate in the project that it writes. The tutorial's test has more."""

import os

import pytest

from tests.support.http import site
from tests.support.processes import PATH_WITH_COMMANDS, free_port, refusal, webassay

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my tests"
    assert webassay("init", folder).returncode == 0
    return folder


def commit(folder, *paths):
    for arguments in (["init"], ["add", *paths], ["commit", "--message", "Save"]):
        done = webassay(*arguments, command=GIT, cwd=folder, env={"GIT_CONFIG_GLOBAL": os.devnull})
        assert done.returncode == 0, done.stderr


def gate(folder, port=None):
    env = {"PATH": PATH_WITH_COMMANDS, "GATE_PORT": port or free_port(), "GATE_REPEATS": 1}
    return webassay(folder / "gate.sh", command=["sh"], env=env)


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_it_writes_nothing_if_one_of_its_files_is_there(tmp_path):
    (tmp_path / "agent.py").write_text("mine")

    assert "already has agent.py" in refusal("init", tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("agent.py", "mine")]


def test_it_keeps_a_gitignore_and_says_what_belongs_in_it(tmp_path):
    (tmp_path / ".gitignore").write_text("mine")

    assert "It should list results/ and .env" in webassay("init", tmp_path).stdout
    assert (tmp_path / ".gitignore").read_text() == "mine"


def test_in_a_subfolder_of_a_repository_it_says_where_the_workflow_belongs(tmp_path):
    (tmp_path / ".git").mkdir()

    printed = webassay("init", tmp_path / "tests/web").stdout

    assert f"{tmp_path}/.github/workflows/webassay.yml" in printed
    assert "tests/web/gate.sh" in printed


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()

    assert f"Cannot write {tmp_path}/file" in refusal("init", tmp_path / "file/project")


@pytest.mark.slow
@pytest.mark.sweep
def test_the_gate_fails_when_the_back_end_breaks_in_a_subfolder_of_a_repository(project):
    commit(project.parent, ".")
    replace(project / "app.py", "guests.append(self.sent_name())", "self.sent_name()")

    done = gate(project)

    assert done.returncode == 1, done.stderr
    assert "| Passed | 8/8 (100%) | 2/8 (25%) |" in done.stdout
    assert "Birch" in done.stdout.partition("| add-Cedar |")[2].splitlines()[0]  # what the API said


@pytest.mark.slow
@pytest.mark.sweep
def test_the_gate_passes_the_change_that_adds_it(project):
    commit(project, "app.py", "index.html")

    done = gate(project)

    assert done.returncode == 0, done.stderr
    assert "nothing to compare with yet" in done.stdout
    assert "passed 8 of 8" in done.stderr


@pytest.mark.slow
@pytest.mark.sweep
def test_the_gate_ends_a_server_behind_a_wrapper_and_keeps_each_commits_own_env_file(project):
    wrapped = """sh -c '. ./.env; python3 "$APP" "$0"; true' "$port" """
    replace(project / "gate.sh", 'python3 app.py "$port"', wrapped)
    (project / ".env").write_text("APP=app.py")
    commit(project, "--force", ".")
    (project / "broken.py").write_text((project / "app.py").read_text())
    replace(project / "broken.py", "guests.append(self.sent_name())", "self.sent_name()")
    (project / ".env").write_text("APP=broken.py")

    done = gate(project)

    assert done.returncode == 1, done.stderr
    assert "| Passed | 8/8 (100%) | 2/8 (25%) |" in done.stdout


def test_the_gate_fails_when_the_application_does_not_start(project):
    commit(project, ".")
    (project / "app.py").write_text("raise SystemExit('No database')")

    done = gate(project)

    assert done.returncode == 2
    assert "No database\nThe application did not start" in done.stderr


def test_the_gate_fails_without_a_commit(project):
    done = gate(project)

    assert done.returncode == 2
    assert "There is no commit HEAD" in done.stderr


def test_the_gate_never_scores_another_server_on_its_port(project):
    commit(project, ".")
    with site({"/": "Another application"}) as other:
        done = gate(project, port=other.server_port)

    assert done.returncode == 2
    assert f"Another server has port {other.server_port}" in done.stderr
