"""Threads that share a kernel's loops, and the flag that stops them.

tasks.py makes the threads. Here they sleep on Python's own portable locks, without the GIL, until
the team's leader has blocks of a loop to share.
"""

from cpython.pythread cimport (
    NOWAIT_LOCK,
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
)
from libc.stdint cimport uint64_t

from .random cimport substream

cdef enum:
    FEWEST_TRIES = 500
    LEADER_TRIES = 3000  # blocks end at about the same time
    MOST_TRIES = 20000  # a few tenths of a millisecond, which outlasts most steps between two loops


class Stopped(Exception):
    """Unwinds a worker thread whose result is no longer wanted."""


def mix_seed(uint64_t seed, uint64_t index):
    return substream(seed, index)


cdef class StopFlag:
    def set(self):
        self.raised = 1


cdef PyThread_type_lock held_lock() except NULL:
    cdef PyThread_type_lock lock = PyThread_allocate_lock()
    if lock == NULL:
        raise MemoryError
    PyThread_acquire_lock(lock, WAIT_LOCK)
    return lock


cdef inline int await_lock(PyThread_type_lock lock, int tries) noexcept nogil:
    """Most waits are shorter than a thread takes to wake, so try for a while before sleeping.

    Return how long to try next time. Where cores are short, trying fails and holds up the others.
    """
    for _ in range(tries):
        if PyThread_acquire_lock(lock, NOWAIT_LOCK):
            return min(tries + tries // 4, <int>MOST_TRIES)
    PyThread_acquire_lock(lock, WAIT_LOCK)
    return max(tries // 2, <int>FEWEST_TRIES)


cdef class Team:
    """A leader, which runs the kernel, and `size - 1` helpers, which wait in `serve`."""

    def __cinit__(self, StopFlag flag not None, size):
        self.flag = flag
        self.stop = &flag.raised
        self.size = min(size, MOST_BLOCKS)
        for helper in range(self.size - 1):
            self.go[helper] = held_lock()
            self.done[helper] = held_lock()
        if self.size > 1:
            self.turn = held_lock()
            PyThread_release_lock(self.turn)

    def __dealloc__(self):
        for helper in range(self.size - 1):
            if self.go[helper] != NULL:
                PyThread_free_lock(self.go[helper])
            if self.done[helper] != NULL:
                PyThread_free_lock(self.done[helper])
        if self.turn != NULL:
            PyThread_free_lock(self.turn)

    def poll(self):
        """Raise Stopped if the caller has been interrupted."""
        self.check()

    def serve(self, int helper):
        """Work on shared loops until dismissed."""
        cdef int tries
        with nogil:
            tries = await_lock(self.go[helper], MOST_TRIES)
            while self.task != NULL:
                self.work(helper % 2 == 0)
                PyThread_release_lock(self.done[helper])
                tries = await_lock(self.go[helper], tries)

    def dismiss(self):
        self.task = NULL
        for helper in range(self.size - 1):
            PyThread_release_lock(self.go[helper])

    cdef int check(self) except -1 nogil:
        if self.stop[0]:
            with gil:
                raise Stopped
        return 0

    cdef int share(self, BlockTask task, void* context, int blocks) except -1 nogil:
        """Run every block of `task`, and return when all are done."""
        cdef int helper, block
        cdef int helpers = min(self.size, blocks) - 1
        if helpers <= 0:
            for block in range(blocks):
                task(context, block)
            return self.check()
        self.task, self.context, self.blocks, self.next_block = task, context, blocks, 0
        for helper in range(helpers):
            PyThread_release_lock(self.go[helper])
        self.work(False)
        for helper in range(helpers):
            await_lock(self.done[helper], LEADER_TRIES)
        return self.check()

    cdef void work(self, bint from_end) noexcept nogil:
        """Take blocks from one end, so that each loop gives a thread those that it has cached."""
        cdef int block
        cdef bint any_left
        while True:
            await_lock(self.turn, FEWEST_TRIES)
            any_left = self.next_block < self.blocks
            block = self.blocks - 1 if from_end else self.next_block
            self.blocks -= from_end
            self.next_block += not from_end
            PyThread_release_lock(self.turn)
            if not any_left:
                return
            self.task(self.context, block)
