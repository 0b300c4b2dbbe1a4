"""Writes the TypeScript and Go forms of `protos/stg/v1`, or checks that they are current."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUF = Path(sys.executable).with_name("buf")
OUTPUTS = {"typescript": "src/gen", "go": "stgv1"}


def generate(language: str, folder: Path) -> Path:
    protos = ROOT / "protos"
    command = [BUF, "generate", protos, "--path", protos / "stg" / "v1", "--output", folder]
    subprocess.run(command, cwd=ROOT / "clients" / language, check=True)
    output = folder / OUTPUTS[language]
    if language == "typescript":
        modules = sorted(path.stem for path in output.glob("stg/v1/*.ts"))
        exports = "".join(f'export * from "./stg/v1/{module}.js";\n' for module in modules)
        (output / "index.ts").write_text(f"// @generated: do not edit.\n{exports}")
    return output


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def main() -> None:
    for language, output in OUTPUTS.items():
        present = ROOT / "clients" / language / output
        with tempfile.TemporaryDirectory() as folder:
            wanted = generate(language, Path(folder))
            if contents(wanted) == contents(present):
                continue
            if "--check" in sys.argv:
                sys.exit(f"{present.relative_to(ROOT)} is out of date: run `make generate-all`")
            shutil.rmtree(present, ignore_errors=True)
            shutil.copytree(wanted, present)


if __name__ == "__main__":
    main()
