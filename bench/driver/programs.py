"""Where each program is. The Java and Go peers are installed and built when first needed."""
import hashlib
import shutil
import subprocess
from pathlib import Path

from .model import BENCH, PROJECT, BenchError

WITH_TENURE = ("tenure", "pauses", "floors", "fibers", "footprint", "startup")


def output_of(*command: str | Path) -> str:
    try:
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(f"this failed: {' '.join(map(str, command))}") from error


def fingerprint(files: list[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:10]


def installed(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise BenchError(f"{name} is not installed; see scripts/packages-bench.txt")
    return path


class Programs:
    def __init__(self, build: Path) -> None:
        self.build = build
        self.commands: dict[str, list[str]] = {}

    def command(self, program: str) -> list[str]:
        if program not in self.commands:
            self.commands[program] = [str(word) for word in self._prepare(program)]
        return self.commands[program]

    def tenure_fingerprint(self) -> str:
        return fingerprint([Path(self.command("tenure")[0])])

    def _prepare(self, program: str) -> list[str | Path]:
        if program.startswith("jdk"):
            return self._java(program.removeprefix("jdk"))
        if program == "go":
            go = Path(output_of(PROJECT / "scripts/go.sh"), "bin/go")
            server = self.build / "bench/go-server"
            output_of(go, "build", "-o", server, BENCH / "go/server.go")
            return [server]
        if program == "grep":
            return [installed(program)]
        path = self.build / (program if program == "tenure" else f"bench/{program}")
        if not path.is_file():
            raise BenchError(f"there is no {path}; `make bench` builds it")
        return [path]

    def _java(self, version: str) -> list[str | Path]:
        home = Path(output_of(PROJECT / "scripts/jdk.sh", version))
        sources = sorted((BENCH / "java").glob("*.java"))
        classes = self.build / f"bench/classes{version}-{fingerprint(sources)}"
        if not classes.exists():
            draft = classes.with_suffix(".new")
            draft.mkdir(parents=True, exist_ok=True)
            output_of(home / "bin/javac", "-d", draft, *sources)
            draft.rename(classes)
        return [home / "bin/java", "-cp", classes]
