/* Bytes of a device's memory, in the sizes of its registers, with no call to the C library. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Little-endian, and of 1, 2, 4 or 8 bytes. */
static inline uint64_t bytes_read(const unsigned char *bytes, unsigned size) {
    uint16_t half;
    uint32_t word;
    uint64_t bits;
    switch (size) {
    case 1: return *bytes;
    case sizeof half: memcpy(&half, bytes, sizeof half); return half;
    case sizeof word: memcpy(&word, bytes, sizeof word); return word;
    default: memcpy(&bits, bytes, sizeof bits); return bits;
    }
}

static inline void bytes_write(unsigned char *bytes, uint64_t bits, unsigned size) {
    switch (size) {
    case 1: memcpy(bytes, &bits, 1); break;
    case 2: memcpy(bytes, &bits, 2); break;
    case 4: memcpy(bytes, &bits, 4); break;
    default: memcpy(bytes, &bits, sizeof bits);
    }
}

/* Of those sizes, or of a larger one. */
static inline bool bytes_equal(const unsigned char *left, const unsigned char *right, size_t size) {
    return size <= sizeof(uint64_t)
               ? bytes_read(left, (unsigned)size) == bytes_read(right, (unsigned)size)
               : memcmp(left, right, size) == 0;
}

/* Of any size. */
static inline void bytes_copy(unsigned char *to, const void *from, size_t size) {
    switch (size) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    case 16: memcpy(to, from, 16); break;
    default: memcpy(to, from, size);
    }
}
