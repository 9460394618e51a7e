/* Finds modules with the dynamic linker, and reads their symbols and line tables with elfutils. */
#include "base/debug/source_line.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SCOPES_MAX = 32 };

struct module {
    struct module *next;
    Dwfl_Module *elf; /* NULL if it cannot be read */
    char path[];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct module *modules;
static char executable[PATH_MAX];

static void find_executable(void)
{
    if (readlink("/proc/self/exe", executable, sizeof executable - 1) < 0)
        executable[0] = '\0';
}

static int find_module(struct dl_phdr_info *module, VB_UNUSED size_t size, void *found)
{
    struct vb_code_address *address = found;
    uint64_t offset = address->offset - module->dlpi_addr;

    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) {
            *address = (struct vb_code_address){*module->dlpi_name ? module->dlpi_name : executable, offset};
            return true;
        }
    }
    return false;
}

/* The return address itself may belong to the next line, or to the next function. */
struct vb_code_address vb_code_address_of_call(const void *return_address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct vb_code_address address = {"", (uintptr_t)return_address - 1};

    pthread_once(&once, find_executable);
    dl_iterate_phdr(find_module, &address);
    return address;
}

/* Separate debugging information is found by build id alone. The standard search would also ask the servers
 * of DEBUGINFOD_URLS, from every rank. */
static Dwfl_Module *read_module(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *elf = session ? dwfl_report_elf(session, path, path, -1, 0, true) : NULL;

    if (elf)
        dwfl_report_end(session, NULL, NULL);
    else
        dwfl_end(session);
    return elf;
}

static Dwfl_Module *module_at(const char *path)
{
    struct module *module = modules;

    while (module && strcmp(module->path, path) != 0)
        module = module->next;
    if (!module && (module = malloc(sizeof *module + strlen(path) + 1))) {
        *module = (struct module){modules, read_module(path)};
        memcpy(module->path, path, strlen(path) + 1);
        modules = module;
    }
    return module ? module->elf : NULL;
}

/* clang writes no table of address ranges, without which dwfl_module_addrdie finds nothing. */
static Dwarf_Die *unit_at(Dwfl_Module *elf, uint64_t offset, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(elf, offset, bias);

    if (unit && dwarf_haspc(unit, offset - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(elf, unit, bias));)
        if (dwarf_haspc(unit, offset - *bias) > 0)
            break;
    return unit;
}

/* The functions whose code has an address, the outermost first. */
struct functions {
    Dwarf_Die dies[SCOPES_MAX];
    size_t count;
};

/* dwarf_getscopes does not look into Fortran's modules or into nested functions, whose code lies outside
 * their parents' ranges. */
static bool find_functions(Dwarf_Die *parent, Dwarf_Addr address, struct functions *found)
{
    Dwarf_Die die;

    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        bool has_address = (is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&die, address) > 0;

        if (has_address && is_function && found->count < SCOPES_MAX)
            found->dies[found->count++] = die;
        if (has_address || tag == DW_TAG_module || tag == DW_TAG_namespace || tag == DW_TAG_subprogram)
            if (find_functions(&die, address, found) || has_address)
                return true;
    }
    return false;
}

static struct vb_source_line call_site_of(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;

    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct vb_source_line){0};
    return (struct vb_source_line){.file = dwarf_filesrc(files, file, NULL, NULL), .line = (int)line};
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* A host that runs C++ programs has their runtime, which is loaded only when a symbol needs it. One copy of
 * each name is kept. */
static const char *demangled(const char *symbol)
{
    static char *(*demangle)(const char *symbol, char *buffer, size_t *length, int *status);
    static void *names;

    if (!symbol || strncmp(symbol, "_Z", 2) != 0)
        return symbol;
    void *runtime = demangle ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY);
    if (runtime)
        demangle = dlsym(runtime, "__cxa_demangle");
    char *name = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
    char **kept = name ? tsearch(name, &names, compare_strings) : NULL;
    if (!kept || *kept != name)
        free(name);
    return kept ? *kept : symbol;
}

/* A function has its name in the source if that is known, which is shorter than its symbol. */
static size_t look_up(Dwfl_Module *elf, uint64_t offset, struct vb_source_line *lines, size_t capacity)
{
    struct functions functions = {.count = 0};
    Dwarf_Addr bias;
    Dwarf_Die *unit = unit_at(elf, offset, &bias);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, offset - bias) : NULL;
    size_t last = 0;

    if (line && dwarf_lineno(line, &lines->line) == 0)
        lines->file = dwarf_linesrc(line, NULL, NULL);
    if (unit)
        find_functions(unit, offset - bias, &functions);
    while (functions.count > 0) {
        Dwarf_Die *function = &functions.dies[--functions.count];

        lines[last].function = dwarf_diename(function);
        if (dwarf_tag(function) != DW_TAG_inlined_subroutine || last + 1 == capacity)
            break;
        lines[++last] = call_site_of(unit, function);
    }
    if (!lines[last].function)
        lines[last].function = demangled(dwfl_module_addrname(elf, offset));
    return last + 1;
}

size_t vb_source_lines_at(struct vb_code_address address, struct vb_source_line *lines, size_t capacity)
{
    *lines = (struct vb_source_line){0};
    pthread_mutex_lock(&mutex);
    Dwfl_Module *elf = module_at(address.module);
    size_t count = elf ? look_up(elf, address.offset, lines, capacity) : 1;

    pthread_mutex_unlock(&mutex);
    return count;
}

struct vb_source_line vb_source_line_at(struct vb_code_address address)
{
    struct vb_source_line line;

    vb_source_lines_at(address, &line, 1);
    return line;
}

bool vb_module_has_build_id(const char *path, const char *id)
{
    const unsigned char *bytes;
    GElf_Addr address;

    pthread_mutex_lock(&mutex);
    Dwfl_Module *elf = module_at(path);
    int length = elf ? dwfl_module_build_id(elf, &bytes, &address) : 0;
    pthread_mutex_unlock(&mutex);

    bool is_same = length > 0 && strlen(id) == 2 * (size_t)length;
    for (int i = 0; is_same && i < length; i++)
        is_same = strtoul((char[]){id[2 * i], id[2 * i + 1], '\0'}, NULL, 16) == bytes[i];
    return is_same;
}

struct vb_source_text vb_source_text_of(struct vb_code_address address, struct vb_source_line line)
{
    const char *module = basename(address.module);
    struct vb_source_text it;

    if (line.file)
        snprintf(it.text, sizeof it.text, "%s:%d%s%s", basename(line.file), line.line,
                 line.function ? " in " : "", line.function ? line.function : "");
    else if (line.function)
        snprintf(it.text, sizeof it.text, "%.200s (%s+0x%" PRIx64 ")", line.function, module, address.offset);
    else
        snprintf(it.text, sizeof it.text, "%s%s0x%" PRIx64, module, *module ? "+" : "", address.offset);
    return it;
}

struct vb_source_text vb_source_text_at(struct vb_code_address address)
{
    return vb_source_text_of(address, vb_source_line_at(address));
}
