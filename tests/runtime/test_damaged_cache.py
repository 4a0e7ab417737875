"""Every kind of entry survives damage, a full disk and a cache that cannot be written."""

import resource
import shutil
import subprocess
import sys
import tempfile

import pytest

import pumice
from pumice import cache


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


DAMAGE = [
    flip_a_bit,
    lambda path: path.write_bytes(path.read_bytes()[:-1]),
    lambda path: path.write_bytes(b""),
    lambda path: path.unlink(),
    lambda path: path.unlink() or path.mkdir(),
]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PUMICE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / "cache"


def fill(folder):
    (folder / "bin").mkdir()
    (folder / "bin/tool").write_text("content")
    (folder / "bin/tool").chmod(0o700)
    (folder / "link").symlink_to("bin/tool")


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_built_again(home, damage):
    cache.cached("key", lambda: ("old", b"code"))
    damage(*home.iterdir())
    assert cache.cached("key", lambda: ("new", b"code")) == ("new", b"code")


def test_an_entry_with_another_s_content_is_built_again(home):
    cache.cached("first", lambda: (1, b""))
    (first,) = home.iterdir()
    cache.cached("second", lambda: (2, b""))
    shutil.copyfile(*set(home.iterdir()) - {first}, first)
    assert cache.cached("first", lambda: (1, b"")) == (1, b"")


@pytest.mark.parametrize("damage", [*DAMAGE, lambda path: path.chmod(0o600)])
@pytest.mark.parametrize("victim", ["bin/tool", "manifest.json"])
def test_a_damaged_folder_is_filled_again(home, damage, victim):
    folder = cache.cached_folder("key", fill)
    damage(folder / victim)
    assert cache.cached_folder("key", fill) == folder
    assert (folder / "link").read_text() == "content" and (folder / "link").stat().st_mode & 0o100
    assert cache.cached_folder("key", pytest.fail) == folder
    assert list(home.iterdir()) == [folder]


def test_a_folder_goes_with_the_temporary_files_if_it_must(home):
    home.write_text("a file is in the way")
    folder = cache.cached_folder("key", fill)
    assert (folder / "link").read_text() == "content"
    assert cache.cached_folder("key", pytest.fail) == folder
    assert cache.writable_folder(home / "client").is_dir()


def test_a_full_disk_leaves_no_draft(home):
    def fill_the_disk(folder):
        fill(folder)
        with open("/dev/full", "wb", buffering=0) as full:
            full.write(b"more")

    with pytest.raises(pumice.Error, match=r"No space left.*PUMICE_CACHE_DIR"):
        cache.cached_folder("key", fill_the_disk)
    assert not list(home.iterdir())


def test_a_limit_on_files_does_not_end_a_program_that_takes_sigxfsz():
    script = "import signal, pumice.cache as c; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); c.cached(1, lambda: (0, bytes(5000)))"
    subprocess.run(
        [sys.executable, "-B", "-c", script],
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
