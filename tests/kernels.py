"""Running a command as on a kernel that lacks a system call."""

import ctypes
import errno
import os
import sys


def without(call):
    """What to put in front of the command."""
    return [sys.executable, __file__, call]


if __name__ == "__main__":
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    allow_all = ctypes.c_void_p(seccomp.seccomp_init(0x7FFF0000))
    number = seccomp.seccomp_syscall_resolve_name(sys.argv[1].encode())
    assert seccomp.seccomp_rule_add_array(allow_all, 0x50000 | errno.ENOSYS, number, 0, None) == 0
    assert seccomp.seccomp_load(allow_all) == 0
    os.execvp(sys.argv[2], sys.argv[2:])
