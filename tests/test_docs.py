"""The code in the README, the manual and the docstrings runs, and the links between pages lead somewhere."""

import doctest
import gzip
import importlib
import json
import os
import re
import shlex
import subprocess
import sysconfig
import textwrap
import tomllib
from urllib.parse import unquote

import numpy as np
import pytest

import kerasnet
from kerasnet import tf
from tests.datasets.files import sha256, tar_of
from tests.datasets.test_loaders import CIFAR10_BATCHES, PUBLISHED, cifar_batch
from tests.oracle import ROOT
from tests.processes import run_python

FENCE = re.compile(r"^( *)```(?P<language>\w*)[^\n]*\n(?P<code>.*?)^\1```$", re.MULTILINE | re.DOTALL)
PACKAGES = [ROOT / "kerasnet", ROOT / "core" / "kerasnet_core", ROOT / "datasets" / "kerasnet_datasets"]

# These commands need a registry, root or a server. `make check-install` runs the ordinary install.
UNRUN_COMMANDS = {"curl", "export", "micromamba", "pip", "sudo", "tensorflow_model_server"}
TRAINING = """\
import keras, numpy as np
model = keras.Sequential([keras.layers.Dense(1)])
model.compile("sgd", "mse")
model.fit(np.ones((8, 2)), np.ones(8), batch_size=4)
"""

# Runs a page as `kerasnet run` would, but the loaders expect the mirror's files and no other host can be named.
RUNNER = """
    import importlib, json, os, runpy, sys
    import kerasnet

    def stay_local(event, arguments):
        if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", "localhost"):
            raise RuntimeError(f"A page must run offline, but this one asked for {arguments[0]}.")

    _, script, folder, hashes = sys.argv
    for name, tables in json.loads(hashes).items():
        for table, entries in tables.items():
            getattr(importlib.import_module(f"kerasnet_datasets.{name}").SOURCE, table).update(entries)
    sys.addaudithook(stay_local)
    kerasnet.install()
    os.chdir(folder)
    del sys.argv[1:]
    runpy.run_path(script, run_name="__main__")
"""


def read(path):
    return path.read_text(encoding="utf-8")


def script_of(text):
    """The Python blocks of a page, each line at the number that it has in the page."""
    script = ""
    for block in FENCE.finditer(text):
        if block["language"] == "python":
            script += "\n" * (text.count("\n", 0, block.start("code")) - script.count("\n"))
            script += textwrap.dedent(block["code"]).replace("%load_ext kerasnet", "")
    return script


def commands_of(text):
    """The words of each command in the shell blocks of a page."""
    code = "".join(block["code"] for block in FENCE.finditer(text) if block["language"] == "sh")
    return [words for line in code.replace("\\\n", "").splitlines() if (words := shlex.split(line, comments=True))]


def unchecked_in(text):
    """The languages and commands of a page that no test here knows. A `text` block is output, not code."""
    languages = {block["language"] for block in FENCE.finditer(text)} - {"python", "sh", "text"}
    return languages | {words[0] for words in commands_of(text)} - {"kerasnet", "make", *UNRUN_COMMANDS}


def commands_in_pages(program):
    return sorted({tuple(words) for page in PAGES for words in commands_of(read(page)) if words[0] == program})


def anchors_of(text):
    headings = re.findall(r"^#+ (.+)$", FENCE.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", read(page)))
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", prose):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors_of(read(target))):
            broken.append(link)
    return broken


PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
PAGES_WITH_CODE = [page for page in PAGES if script_of(read(page))]
MODULES_WITH_EXAMPLES = [
    ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
    for package in PACKAGES
    for file in sorted(package.rglob("*.py"))
    if re.search(r"^ *>>> ", read(file), re.MULTILINE)
]


@pytest.fixture(scope="module")
def run_page(tmp_path_factory):
    """Runs the code of a page in a process, a folder and a cache of its own, with small files as its downloads."""
    mirror, hashes = tmp_path_factory.mktemp("mirror"), {}
    batches = {f"cifar-10-batches-py/{name}": cifar_batch(8, labels=10) for name in CIFAR10_BATCHES}
    for name, files in {**PUBLISHED, "cifar10": {"cifar-10-python.tar.gz": tar_of(batches, "gz")}}.items():
        (mirror / name).mkdir()
        for file, content in files.items():
            (mirror / name / file).write_bytes(content)
        checked_unpacked = importlib.import_module(f"kerasnet_datasets.{name}").SOURCE.content_hashes
        hashes[name] = {
            "hashes": {file: sha256(content) for file, content in files.items()},
            "content_hashes": {file: sha256(gzip.decompress(files[file])) for file in checked_unpacked},
        }

    def run(name, text):
        scratch = tmp_path_factory.mktemp("page")
        (scratch / "empty").mkdir()
        (scratch / name).write_text(script_of(text), encoding="utf-8")
        environment = {
            "KERAS_HOME": str(scratch / "home"),
            "KERASNET_DATASETS_MIRROR": str(mirror),
            "MPLBACKEND": "agg",
            "TQDM_DISABLE": "1",
            "no_proxy": "*",
        }
        return run_python(RUNNER, scratch / name, scratch / "empty", json.dumps(hashes), env=environment)

    return run


@pytest.mark.parametrize("page", PAGES_WITH_CODE, ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, run_page):
    process = run_page(page.name, read(page))
    assert (process.returncode, process.stderr) == (0, ""), process.stderr


def test_blocks_share_their_names_get_local_data_and_fail_at_their_line(run_page):
    page = """\
        ```python
        from keras.datasets import cifar10, fashion_mnist, mnist
        ```
        - In a list:
          ```python
          print([len(each.load_data()[0][0]) for each in (cifar10, fashion_mnist, mnist)])
          1 / 0
          ```
    """
    process = run_page("page.md", textwrap.dedent(page))
    assert (process.returncode, process.stdout) == (1, "[40, 6, 6]\n")
    assert 'page.md", line 7' in process.stderr


@pytest.mark.parametrize("command", commands_in_pages("kerasnet"), ids=" ".join)
def test_a_kerasnet_command_runs(command, tmp_path):
    (tmp_path / "train.py").write_text(TRAINING)
    environment = {**os.environ, "PATH": sysconfig.get_path("scripts"), "KERAS_HOME": str(tmp_path)}
    process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=180)
    assert (process.returncode, process.stderr) == (0, "")
    assert process.stdout


@pytest.mark.parametrize("command", commands_in_pages("make"), ids=" ".join)
def test_a_make_command_has_a_target(command):
    process = subprocess.run([*command, "--dry-run"], cwd=ROOT, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_of_a_page_is_overlooked(page):
    assert unchecked_in(read(page)) == set()


def test_a_slim_install_names_every_dependency_but_the_runtime():
    requirements = tomllib.loads(read(ROOT / "pyproject.toml"))["project"]["dependencies"]
    names = [each.partition(">=")[0] for each in requirements if not each.startswith("tensorflow")]
    assert commands_of(read(ROOT / "docs" / "install.md")).count(["pip", "install", *names]) == 2


def test_an_unknown_language_or_command_is_noticed():
    page = "```\nx\n```\n```sh\nmake \\\n  demo  # trains\nkeras run\n```\n"
    assert unchecked_in(page) == {"", "keras"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_resolve(page):
    assert broken_links(page) == []


def test_a_missing_page_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `fit` loop\n[1](a.md#the-fit-loop) [2](#other) [3](b.md) `f[0](x)`")
    assert broken_links(page) == ["#other", "b.md"]


@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_the_examples_in_docstrings_hold(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(name)
    names = {"keras": kerasnet, "np": np, "tf": tf}
    results = doctest.testmod(module, extraglobs=names, verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    written = len(re.findall(r"^ *>>> ", read(ROOT / module.__file__), re.MULTILINE))
    assert (results.failed, results.attempted) == (0, written)


def test_pages_and_examples_are_found():
    assert ROOT / "docs" / "core.md" in PAGES_WITH_CODE
    assert "kerasnet_core.data.dataset" in MODULES_WITH_EXAMPLES
    assert ("kerasnet", "run", "train.py") in commands_in_pages("kerasnet")
