"""Windows' rule, on Linux: a file that is open or mapped cannot be moved, replaced or deleted."""

import errno
import os
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch


def link_folder(link, folder):
    if sys.platform == "win32":  # There a symbolic link needs privileges.
        import _winapi

        _winapi.CreateJunction(str(folder), str(link))
    else:
        link.symlink_to(folder)


def _held():
    opened = {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}
    maps = Path("/proc/self/maps").read_text(errors="surrogateescape").splitlines()
    return opened | {line.split(maxsplit=5)[-1] for line in maps}


@contextmanager
def windows_locks():
    """Yields the paths that were refused, whether or not the error was caught."""
    refused = []

    def guarded(name, paths):
        act = getattr(os, name)

        def guard(*arguments, **options):
            folder = f"/proc/self/fd/{options['dir_fd']}" if options.get("dir_fd") else ""
            for given in arguments[:paths]:
                path = os.path.realpath(Path(folder, given))
                if any(f"{held}/".startswith(f"{path}/") for held in _held()):
                    refused.append(path)
                    raise PermissionError(errno.EACCES, "Used by another process", path)
            if name == "rename" and os.path.lexists(arguments[1]):
                raise FileExistsError(errno.EEXIST, "Already exists", arguments[1])
            return act(*arguments, **options)

        return patch.object(os, name, guard)

    with ExitStack() as stack:
        for name, paths in {"replace": 2, "rename": 2, "unlink": 1, "remove": 1}.items():
            stack.enter_context(guarded(name, paths))
        yield refused
