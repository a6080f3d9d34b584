"""Print each dependency that users can get, pinned to the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
for needs in (project["dependencies"], *extras):
    for requirement in needs:
        print(requirement.replace(">=", "==", 1))
