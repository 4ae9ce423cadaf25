import pytest

from groundwatch.errors import BadInput
from groundwatch.site import Box, load_site, save_site
from servers import groundwatch

SITE = """\
version: 1
geophones:
  gate:
cameras:
  north: {width: 640, height: 360}
zones:
  yard:
    geophone: gate
    regions:
      north: [10, 20, 100, 50]
"""


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "site.yaml").write_bytes(text.encode(encoding))
    return load_site(tmp_path / "site.yaml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("geophone: gate", "geofone: gate", "zones.yard.geofone: unknown key .did you mean `geophone`"),
        ("    geophone: gate", "    geophone: gate\n    timezone: UTC", "zones.yard.timezone: .* indentation"),
        ("[10, 20, 100, 50]", "[600, 20, 100, 50]", "zones.yard.regions.north: .* outside the 640x360 frame"),
        ("[10, 20, 100, 50]", "[10, 20, 0, 50]", "zones.yard.regions.north"),
        ("geophone: gate", "geophone: gait", "zones.yard.geophone: 'gait' is not listed"),
        ("      north:", "      south:", "zones.yard.regions.south: 'south' is not listed"),
        ("  gate:", "  gate:\n  spare:", "geophones.spare: no zone uses it"),
        ("  gate:", "  gate:\n  gate:", "line 4: 'gate' is given twice"),
        ("version: 1", "version: 2", "version: .* version 1, not 2"),
        ("version: 1\n", "", "version: is required"),
        ("    geophone", "\tgeophone", "line 8"),
        ("version: 1", "version: " + "[" * 50_000, "nest"),
        ("version: 1", "version: " + "[" * 20 + "]" * 20, "nested deeper than the limit of 16"),
        ("version: 1", "version: &a 1\nname: *a", "aliases"),
        (SITE, "", "expected keys"),
    ],
    ids=lambda value: value[:24],
)
def test_mistakes_name_their_place(tmp_path, old, new, message):
    with pytest.raises(BadInput, match=f"site.yaml.*{message}"):
        load(tmp_path, SITE.replace(old, new))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_read_the_same(tmp_path, encoding):
    assert load(tmp_path, SITE.replace("\n", "\r\n"), encoding) == load(tmp_path, SITE)


@pytest.mark.parametrize("name", ["no", "010", "1.10", "22:00", "2024-01-01", "null", "Süd"])
def test_names_stay_text(tmp_path, name):
    site = load(tmp_path, SITE.replace("yard", name))
    assert site.zones[name].regions == {"north": Box(10, 20, 100, 50)}
    save_site(site, tmp_path / "again.yaml")
    assert load_site(tmp_path / "again.yaml") == site


def test_check_command(tmp_path):
    load(tmp_path, SITE)
    assert "1 zone, 1 geophone, 1 camera, 1 region" in groundwatch("check", tmp_path / "site.yaml").stdout
    missing = groundwatch("check", tmp_path / "absent.yaml", check=False)
    assert (missing.returncode, missing.stderr) == (
        1,
        f"error: {tmp_path}/absent.yaml: there is no such site file; docs/sensors.md has one to start from\n",
    )


@pytest.mark.parametrize(("text", "named"), [("zones:\n\ta: 1\n", "tabs"), ("version:\u00a01\nname: x\n", "no-break")])
def test_what_looks_like_a_space_is_named(tmp_path, text, named):
    (tmp_path / "site.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(BadInput, match=f"plain spaces in place of {named}"):
        load_site(tmp_path / "site.yaml")
