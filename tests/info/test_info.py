"""verbena-info."""

import re

from support.tree import SOURCE


def test_the_manual_lists_the_settings_as_they_are(tree):
    page = tree.run("verbena-info", "--markdown").stdout
    assert page == (SOURCE / "docs/settings.md").read_text(), "verbena-info --markdown > docs/settings.md"


def test_settings_show_the_value_in_force_and_nothing_private(tree):
    text = tree.run("verbena-info", env={"VERBENA_WAIT": " Yield ", "VERBENA_CALLBACK": "hidden"}).stdout
    assert "VERBENA_WAIT=Yield    (default: auto)\n" in text
    assert "VERBENA_CALLBACK" not in text and "hidden" not in text


def test_mistakes_are_explained(tree):
    result = tree.run("verbena-info", "--settings", env={"VERBENA_WAIT": "spn", "VERBENA_WIAT": 1}, status=1)
    assert 'Did you mean "spin"' in result.stderr and "Did you mean VERBENA_WAIT" in result.stderr
    assert "Did you mean --devices" in tree.run("verbena-info", "--device", status=2).stderr


def test_algorithms_come_one_to_a_line(tree):
    lines = tree.run("verbena-info", "--algorithms").stdout.splitlines()
    assert all(re.fullmatch(r"[a-z_]+ [a-z_]+ \S.*", line) for line in lines)
    assert len({line.split()[0] for line in lines}) == 22
    parameters = tree.run("verbena-info", "--algorithm-parameters").stdout.splitlines()
    assert [line.split()[:2] for line in parameters] == [line.split()[:2] for line in lines]


def test_ports_and_what_would_stop_a_job(model):
    assert re.search(r"port 1: .*MTU \d+", model.run("verbena-info", "--check").stdout)
    result = model.run("verbena-info", "--check", env={"VERBENA_VERBS_PKEY": "0x1234"}, status=1)
    assert re.search(r"problem: .*0x1234", result.stdout)


def test_interfaces_that_match_nothing(tree):
    text = tree.run("verbena-info", "--devices", env={"VERBENA_TCP_INTERFACES": "none-such"}).stdout
    assert "matches no interface" in text and "lo (127.0.0.1)" in text
