# cython: language_level=3
"""A team of one that times each block of every shared loop."""

from time import process_time

from nx_spatialcomm._kernels.team cimport MOST_BLOCKS, BlockTask, Team

#: For each loop: the address of its task, and the processor time as it began and after each block.
LOOPS = []


cdef class Stopwatch(Team):
    def dismiss(self):
        self.size = 1

    cdef int share(self, BlockTask task, void* context, int blocks) except -1 nogil:
        self.size = MOST_BLOCKS  # a loop that is cut by the number of threads then shows its blocks
        with gil:
            times = [process_time()]
            for block in range(blocks):
                task(context, block)
                times.append(process_time())
            LOOPS.append((<size_t>task, times))
        return 0
