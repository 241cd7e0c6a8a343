"""The command where a system call is refused, as on NFS or under a hardened service."""

import ctypes
import errno
import platform
import struct
import subprocess

import pytest
from conftest import SCHOOLS

FLOCK, MPROTECT, PROT_EXEC = 73, 10, 4  # on x86-64
LOAD, IF_EQUAL, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, REFUSE = 0x7FFF0000, 0x50000
NO_NEW_PRIVILEGES, SET_SECCOMP, FILTER = 38, 22, 2


def refusing(call, error, third_has=0xFFFFFFFF):
    """For `preexec_fn`: the child's own calls of this kind fail."""
    is_any = third_has == 0xFFFFFFFF
    program = [
        (LOAD, 0, 0, 0),
        (IF_EQUAL, 2 if is_any else 0, 3, call),
        (LOAD, 0, 0, 32),
        (IF_ANY_BIT, 0, 1, third_has),
        (RETURN, 0, 0, REFUSE | error),
        (RETURN, 0, 0, ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *it) for it in program))
    prctl = ctypes.CDLL(None).prctl

    def install():
        header = struct.pack("HP", len(program), ctypes.addressof(code))
        if prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) or prctl(SET_SECCOMP, FILTER, header, 0, 0):
            raise OSError

    try:
        subprocess.run(["true"], preexec_fn=install, check=True)
    except subprocess.SubprocessError:
        pytest.skip("this kernel has no filters for system calls")
    return install


pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the calls' numbers differ")


def test_a_fit_is_written_and_read_without_locks(cenote):
    without_locks = refusing(FLOCK, errno.ENOLCK)
    cenote("fit", *SCHOOLS, "--seed", 1, preexec_fn=without_locks)
    assert cenote("summary", "fit.nc", preexec_fn=without_locks).stdout.startswith("parameter")


def test_forbidden_machine_code_is_no_fault_of_ours(cenote):
    result = cenote("fit", *SCHOOLS, code=2, preexec_fn=refusing(MPROTECT, errno.EACCES, PROT_EXEC))
    assert "forbids executable memory" in result.stderr
