"""Installing an agent through the worker, from a folder of wheels in place of the network."""

import zipfile

from runs.harnesses import HARNESSES


def write_wheel(folder, version):
    about = f"hermes_agent-{version}.dist-info"
    with zipfile.ZipFile(folder / f"hermes_agent-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: hermes-agent\nVersion: {version}\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/entry_points.txt", "[console_scripts]\nhermes = this:s\n")
        wheel.writestr(f"{about}/RECORD", "")


def test_a_failed_install_says_why_and_the_next_starts_over(box_with, tmp_path):
    package, wheels, harnesses = HARNESSES["hermes"].package, tmp_path / "wheels", tmp_path / "harnesses"
    wheels.mkdir()
    box = box_with(AGENTBOX_HARNESSES=str(harnesses), UV_OFFLINE="1", UV_FIND_LINKS=str(wheels))
    name = box.profile("hermes", model="a-model", base_url="http://127.0.0.1:1")

    failed = box.ended_job(box.post(f"profiles/{name}/install/", 202)["job"])
    assert (failed["status"], package.is_installed(harnesses)) == ("failed", False)
    assert f"Installing {package.name} {package.version} failed" in failed["reason"]

    write_wheel(wheels, package.version)
    done = box.ended_job(box.post(f"profiles/{name}/install/", 202)["job"])
    assert done["result"] == {"progress": f"Hermes {package.version} is installed."}, done["reason"]
    assert package.is_installed(harnesses)
    assert (package.folder(harnesses) / "bin" / "hermes").is_file()
    assert "installs only" in box.post(f"profiles/{box.agent([])}/install/", 400)["detail"]
