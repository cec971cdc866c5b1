/* The stand-in for mmap() gives what the system's would, and maps no file. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "server/compiler/pch/heap.h"
#include "tests/support/unit.h"

enum { HEAP_BYTES = 8 << 20, CHUNK_BYTES = 1 << 16, WRITABLE = PROT_READ | PROT_WRITE };

static bool file_is_mapped() {
    FILE *maps = fopen("/proc/self/maps", "re");
    assert_non_null(maps);
    bool found = false;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Stream): the assertion does not return */
    for (char line[512]; fgets(line, sizeof line, maps);)
        found |= strstr(line, "memfd:head") != nullptr;
    assert_int_equal(fclose(maps), 0);
    return found;
}

static void map_at(char *address, size_t length, int flags, int fd, off_t offset) {
    assert_ptr_equal(mmap(address, length, WRITABLE, flags | MAP_FIXED, fd, offset), address);
}

static void the_heap_acts_as_mapped_until_it_is_used_otherwise(void **) {
    int fd = memfd_create("head", 0);
    assert_int_equal(pwrite(fd, "head", 4, CHUNK_BYTES), 4);
    heap_expect(HEAP_BYTES);
    char *heap = mmap(nullptr, HEAP_BYTES, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *chunk = heap + HEAP_BYTES / 2;
    heap_take_over();

    for (int round = 0; round < 2; round++) {
        map_at(chunk, CHUNK_BYTES, MAP_PRIVATE, fd, CHUNK_BYTES);
        assert_string_equal(chunk, "head");
        memcpy(chunk, "changed", sizeof "changed");
    }
    assert_false(file_is_mapped());
    map_at(heap, HEAP_BYTES, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_string_equal(chunk, "");

    assert_int_equal(munmap(chunk, CHUNK_BYTES), 0);
    map_at(chunk, CHUNK_BYTES, MAP_PRIVATE, fd, CHUNK_BYTES);
    assert_string_equal(chunk, "head");
    assert_true(file_is_mapped());
    close(fd);
}

static void what_is_written_past_the_mapped_part_is_cleared_too(void **) {
    heap_expect(HEAP_BYTES);
    char *heap = mmap(nullptr, HEAP_BYTES, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    heap_take_over();
    memcpy(heap, "unseen", sizeof "unseen");
    map_at(heap, HEAP_BYTES, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_string_equal(heap, "");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heap_acts_as_mapped_until_it_is_used_otherwise),
        cmocka_unit_test(what_is_written_past_the_mapped_part_is_cleared_too)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
