/* Finds modules with the dynamic linker, and reads their symbols and line tables with elfutils. */
#include "base/debug/source_line.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* The innermost function, even if it was inlined, and by its name in the source rather than its symbol. */
static const char *function_at(Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Die *scopes = NULL;
    const char *name = NULL;
    int count = dwarf_getscopes(unit, address, &scopes);

    for (int i = 0; i < count && !name; i++)
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram || dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
            name = dwarf_diename(&scopes[i]);
    free(scopes);
    return name;
}

static struct vb_source_line look_up(Dwfl_Module *elf, uint64_t offset)
{
    struct vb_source_line found = {0};
    Dwarf_Addr bias;
    Dwarf_Die *unit = unit_at(elf, offset, &bias);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, offset - bias) : NULL;

    if (line && dwarf_lineno(line, &found.line) == 0)
        found.file = dwarf_linesrc(line, NULL, NULL);
    if (unit)
        found.function = function_at(unit, offset - bias);
    if (!found.function)
        found.function = dwfl_module_addrname(elf, offset);
    return found;
}

struct vb_source_line vb_source_line_at(struct vb_code_address address)
{
    pthread_mutex_lock(&mutex);
    Dwfl_Module *elf = module_at(address.module);
    struct vb_source_line found = elf ? look_up(elf, address.offset) : (struct vb_source_line){0};

    pthread_mutex_unlock(&mutex);
    return found;
}

struct vb_source_text vb_source_text_at(struct vb_code_address address)
{
    struct vb_source_line at = vb_source_line_at(address);
    const char *module = basename(address.module);
    struct vb_source_text it;

    if (at.file)
        snprintf(it.text, sizeof it.text, "%s:%d%s%s", basename(at.file), at.line, at.function ? " in " : "",
                 at.function ? at.function : "");
    else if (at.function)
        snprintf(it.text, sizeof it.text, "%s (%s+0x%" PRIx64 ")", at.function, module, address.offset);
    else
        snprintf(it.text, sizeof it.text, "%s+0x%" PRIx64, module, address.offset);
    return it;
}
