/* An auditor for the dynamic linker (LD_AUDIT) that notes, in the file TEST_CALLS, each MPI function that a
 * program calls. With lazy binding, the linker looks a function up at its first call and not before. */
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

unsigned la_version(unsigned version)
{
    return version;
}

unsigned la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie)
{
    (void)space;
    (void)cookie;
    if (object->l_name[0] == '\0')
        return LA_FLG_BINDFROM;
    return strstr(object->l_name, "libmpi_abi") ? LA_FLG_BINDTO : 0;
}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *from, uintptr_t *to, unsigned *flags,
                       const char *name)
{
    (void)index;
    (void)from;
    (void)to;
    (void)flags;
    if (strstr(name, "MPI_") || strstr(name, "MPIX_")) {
        int file = open(getenv("TEST_CALLS"), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
        dprintf(file, "%s\n", name);
        close(file);
    }
    return symbol->st_value;
}
