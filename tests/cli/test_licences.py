"""The licences that a wheel takes from its toolchain."""

import json

import cenote_licences
import pytest


def test_an_installed_licence_is_taken_and_a_lost_one_stops_the_build(tmp_path):
    names = ["lib/libstdc++.so.6", "share/licenses/libstdc++/EXCEPTION"]
    record = {"name": "libstdcxx", "version": "16", "files": names}
    record["license"] = "GPL-3.0-only WITH GCC-exception-3.1"
    record["extracted_package_dir"] = str(tmp_path / "cache")
    names = [*names, "cache/info/licenses/COPYING3"]
    contents = {**dict.fromkeys(names, "text"), "conda-meta/libstdcxx.json": json.dumps(record)}
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    cenote_licences.collect(tmp_path, [tmp_path / names[0]], tmp_path / "taken")
    assert len(list(tmp_path.glob("taken/libstdcxx/*-EXCEPTION"))) == 1

    assert list(tmp_path.glob("taken/libstdcxx/*-COPYING3"))

    (tmp_path / names[2]).unlink()
    with pytest.raises(FileNotFoundError, match="licences of libstdcxx are not"):
        cenote_licences.collect(tmp_path, [tmp_path / names[0]], tmp_path / "again")
