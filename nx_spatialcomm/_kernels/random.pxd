# SplitMix64 (Steele, Lea and Flood, OOPSLA 2014): its state is one word, so any block of work can
# have a stream of its own, and results are the same on every platform.

from libc.stdint cimport int32_t, uint64_t


cdef inline uint64_t scramble(uint64_t bits) noexcept nogil:
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline uint64_t random_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    return scramble(state[0])


cdef inline uint64_t substream(uint64_t seed, uint64_t index) noexcept nogil:
    return scramble(random_bits(&seed) ^ scramble(index + 1))


cdef inline int32_t random_below(uint64_t* state, int32_t bound) noexcept nogil:
    return <int32_t>(((random_bits(state) >> 32) * <uint64_t>bound) >> 32)


cdef inline double random_fraction(uint64_t* state) noexcept nogil:
    """Uniform on [0, 1)."""
    return (random_bits(state) >> 11) / 9007199254740992.0
