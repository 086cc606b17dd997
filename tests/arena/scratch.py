"""An environment to install packages in, with no network and no second copy of anything."""

import os
import site
import subprocess
import sysconfig
import venv
from pathlib import Path


def scratch_shell(folder):
    """Makes an environment that sees this one's packages, and returns a shell in it."""
    venv.create(folder, symlinks=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": folder})
    lines = [f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages()]
    Path(packages, "outer.pth").write_text("".join(lines))
    for name in ("arena", "pip", "pytest"):
        script = folder / "bin" / name
        script.write_text(f'#!/bin/sh\nexec python -P -m {name} "$@"\n')
        script.chmod(0o755)
    environment = os.environ | {
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this as the value of "build isolation".
    }

    def shell(command, status=0):
        done = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True)
        assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout + done.stderr

    return shell
