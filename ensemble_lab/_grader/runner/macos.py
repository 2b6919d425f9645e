"""The command that starts a worker in the sandbox of macOS."""

import os

from ensemble_lab._grader.folders import PACKAGE
from ensemble_lab._worker.place import Place

_SANDBOX = "/usr/bin/sandbox-exec"
#: Where rules overlap, the later one holds.
_PROFILE = """\
(version 1)
(deny default)
(allow process-fork process-exec file-map-executable file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.hostname") (sysctl-name "kern.version") (sysctl-name "kern.argmax")
  (sysctl-name "kern.maxfilesperproc") (sysctl-name "kern.usrstack64"))
(allow ipc-posix-sem)
(allow ipc-posix-shm (ipc-posix-name-prefix "/psm_"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow file-read* file-write* (subpath (param "HOME")))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound network-outbound (subpath (param "HOME")))
"""


def sandbox_command(place: Place) -> list[str]:
    """Paths are passed as parameters, so that no name can change the profile."""
    rules = {os.path.realpath(path): "allow" for path in place.shown or []}
    rules |= dict.fromkeys(place.hidden or [], "deny")
    # Python lists the package's folder to import from it.
    command = [_SANDBOX, "-D", f"HOME={place.home}", "-D", f"PACKAGE={PACKAGE}"]
    profile = _PROFILE
    for number, path in enumerate(sorted(rules, key=len)):  # A folder comes before its contents.
        command += ["-D", f"PATH{number}={path}"]
        profile += f'({rules[path]} file-read-data (subpath (param "PATH{number}")))\n'
    profile += '(allow file-read-data (literal (param "PACKAGE")) (subpath (param "HOME")))\n'
    return [*command, "-p", profile]
