#include "server/gpu/cubin.h"

#include <elf.h>
#include <string.h>

static struct slice part(struct slice whole, uint64_t offset, uint64_t size) {
    bool inside = whole.bytes && offset <= whole.size && size <= whole.size - offset;
    return inside ? (struct slice){(const char *)whole.bytes + offset, size} : (struct slice){};
}

/* Leaves `into` as it is if there is no such item. */
static bool read_item(struct slice table, size_t index, void *into, size_t size) {
    struct slice item = part(table, index * size, size);
    if (item.bytes)
        memcpy(into, item.bytes, size);
    return item.bytes != nullptr;
}

/* A table of strings ends with a NUL. */
static const char *string_at(struct slice strings, size_t offset) {
    const char *text = strings.bytes;
    return offset < strings.size && !text[strings.size - 1] ? text + offset : "";
}

struct slice cubin_section(struct slice cubin, const char *name) {
    Elf64_Ehdr file = {};
    Elf64_Shdr section = {};
    read_item(cubin, 0, &file, sizeof file);
    struct slice sections = part(cubin, file.e_shoff, file.e_shnum * sizeof section);
    read_item(sections, file.e_shstrndx, &section, sizeof section);
    struct slice names = part(cubin, section.sh_offset, section.sh_size);
    for (size_t i = 0; read_item(sections, i, &section, sizeof section); i++)
        if (section.sh_type != SHT_NOBITS && strcmp(string_at(names, section.sh_name), name) == 0)
            return part(cubin, section.sh_offset, section.sh_size);
    return (struct slice){};
}

cubin_symbol_vec cubin_symbols(struct arena *arena, struct slice cubin) {
    struct slice table = cubin_section(cubin, ".symtab");
    struct slice names = cubin_section(cubin, ".strtab");
    cubin_symbol_vec symbols = {};
    Elf64_Sym symbol;
    for (size_t i = 0; read_item(table, i, &symbol, sizeof symbol); i++)
        VEC_PUSH(arena, &symbols,
                 (struct cubin_symbol){
                     string_at(names, symbol.st_name), symbol.st_shndx != SHN_UNDEF,
                     ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size > 0});
    return symbols;
}
