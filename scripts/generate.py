"""Writes the Python form of `protos/stg/v1` to `stg_api.v1`, or checks that it is current."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

PROTOS = Path(__file__).resolve().parent.parent / "protos"
PACKAGE = PROTOS / "stg_api" / "v1"


def generated() -> dict[str, str]:
    """Returns each file's name and text."""
    sources = sorted(str(path.relative_to(PROTOS)) for path in PROTOS.glob("stg/v1/*.proto"))
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"--python_out={folder}", f"--pyi_out={folder}"]
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, *sources]
        subprocess.run(protoc, cwd=PROTOS, check=True)
        # protoc names Python packages after the proto's path, and we ship no top-level `stg`.
        files = {
            path.name: re.sub(r"(from |')stg\.v1(?= import|\.\w+_pb2')", r"\1stg_api.v1", text)
            for path in Path(folder, "stg", "v1").iterdir()
            for text in [path.read_text()]
        }
    modules = sorted(name.removesuffix(".py") for name in files if name.endswith(".py"))
    imports = "".join(f"from stg_api.v1.{module} import *\n" for module in modules)
    files["__init__.py"] = f'"""Every message of `stg.v1`. Generated: do not edit."""\n\n{imports}'
    return files


def main() -> None:
    wanted = generated()
    present = {path.name: path.read_text() for path in PACKAGE.glob("*.py*")}
    if "--check" in sys.argv:
        sys.exit(0 if wanted == present else "stg_api.v1 is out of date: run `make generate`")
    PACKAGE.mkdir(exist_ok=True)
    for name in present.keys() - wanted.keys():
        (PACKAGE / name).unlink()
    for name, text in wanted.items():
        (PACKAGE / name).write_text(text)


if __name__ == "__main__":
    main()
