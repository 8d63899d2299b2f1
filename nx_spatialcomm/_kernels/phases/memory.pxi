# A stack of allocations that is released tier by tier, and in full however the solve ends.

cdef enum:
    MOST_ALLOCATIONS = 512
    # NumPy asks the system for huge pages from this size on, which are several times cheaper to
    # touch for the first time. Smaller allocations come from malloc, which needs no GIL.
    HUGE_BYTES = 1 << 22
    # Up to this size, glibc hands a freed block to the next solve, whose pages are then in place.
    MOST_POOLED_BYTES = 31 << 20
    CACHE_LINE = 64

cdef struct Allocation:
    void* to_free
    size_t pooled       # the bytes of the pool in use before it
    bint is_array


@cython.final
@cython.internal
cdef class Memory:
    """Serves from one pool, which every cycle reuses, whatever fits there."""

    cdef Allocation stack[MOST_ALLOCATIONS]
    cdef list arrays
    cdef int height
    cdef char* pool
    cdef size_t pooled, pool_size

    def __cinit__(self, size_t expected_bytes):
        self.arrays = []
        if expected_bytes:
            self.pool = <char*>self.take(min(expected_bytes, <size_t>MOST_POOLED_BYTES), 1)
            self.pool_size = min(expected_bytes, <size_t>MOST_POOLED_BYTES)

    def __dealloc__(self):
        for i in range(self.height):
            free(self.stack[i].to_free)

    cdef void* new_array(self, size_t size, bint zeroed) except NULL with gil:
        array = (np.zeros if zeroed else np.empty)(size, np.uint8)
        self.arrays.append(array)
        return <void*><size_t>array.ctypes.data

    cdef void* take(self, int64_t count, size_t item, bint zeroed=False) except NULL nogil:
        cdef size_t size = max(<size_t>count * item, <size_t>1)
        cdef Allocation taken = Allocation(NULL, self.pooled, False)
        cdef void* address = NULL
        if self.height == MOST_ALLOCATIONS:
            pass
        elif self.pooled + size < self.pool_size and not (zeroed and size >= HUGE_BYTES):
            address = self.pool + self.pooled
            self.pooled += (size // CACHE_LINE + 1) * CACHE_LINE
            if zeroed:
                memset(address, 0, size)
        elif size >= HUGE_BYTES:
            address, taken.is_array = self.new_array(size, zeroed), True
        else:
            address = taken.to_free = calloc(size, 1) if zeroed else malloc(size)
        if address == NULL:
            with gil:
                raise MemoryError("not enough memory for the solver's work space")
        self.stack[self.height] = taken
        self.height += 1
        return address

    cdef int release(self, int height) except -1 nogil:
        """Free everything taken since the stack had this height."""
        while self.height > height:
            self.height -= 1
            self.pooled = self.stack[self.height].pooled
            free(self.stack[self.height].to_free)
            if self.stack[self.height].is_array:
                with gil:
                    self.arrays.pop()
        return 0
