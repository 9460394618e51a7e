/* Lists the shared libraries that an executable loads when it starts. */
#include "mpirun/daemon/daemon.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SEGMENTS_MAX = 64, ENTRIES_MAX = 512, NAME_LENGTH_MAX = 128 };

struct image {
    int file;
    bool is_elf;
    ElfW(Phdr) segments[SEGMENTS_MAX];
    ElfW(Dyn) entries[ENTRIES_MAX];
};

/* The tables start zeroed, and a zero entry ends either, so a short read is harmless. */
static bool read_tables(struct image *image)
{
    ElfW(Ehdr) header;

    image->is_elf = pread(image->file, &header, sizeof header, 0) == sizeof header &&
                    memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    if (!image->is_elf || header.e_phentsize != sizeof *image->segments ||
        pread(image->file, image->segments, vb_min(header.e_phnum, SEGMENTS_MAX) * sizeof *image->segments,
              (off_t)header.e_phoff) < 0)
        return false;
    for (const ElfW(Phdr) *segment = image->segments; segment < image->segments + SEGMENTS_MAX; segment++)
        if (segment->p_type == PT_DYNAMIC)
            return pread(image->file, image->entries, vb_min(segment->p_filesz, sizeof image->entries),
                         (off_t)segment->p_offset) > 0;
    return false;
}

static uint64_t offset_of_strings(const struct image *image)
{
    uint64_t address = 0;

    for (int i = 0; i < ENTRIES_MAX; i++)
        if (image->entries[i].d_tag == DT_STRTAB)
            address = image->entries[i].d_un.d_ptr;
    for (const ElfW(Phdr) *segment = image->segments; segment < image->segments + SEGMENTS_MAX; segment++)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment->p_offset + (address - segment->p_vaddr);
    return 0;
}

static void read_loader(const struct image *image, struct libraries *libraries)
{
    char path[PATH_MAX] = "";

    for (const ElfW(Phdr) *segment = image->segments; segment < image->segments + SEGMENTS_MAX; segment++)
        if (segment->p_type == PT_INTERP && !libraries->loader &&
            pread(image->file, path, vb_min(segment->p_filesz, sizeof path - 1), (off_t)segment->p_offset) >
                0)
            libraries->loader = copy_string(path);
}

struct libraries libraries_named_by(struct command *command)
{
    struct image image = {.file = open(command->executable, O_RDONLY | O_CLOEXEC)};
    struct libraries libraries = {0};

    if (image.file < 0)
        return libraries;
    uint64_t strings = read_tables(&image) ? offset_of_strings(&image) : 0;
    for (int i = 0; strings && i < ENTRIES_MAX && image.entries[i].d_tag != DT_NULL; i++) {
        char name[NAME_LENGTH_MAX] = "";

        if (image.entries[i].d_tag == DT_NEEDED &&
            pread(image.file, name, sizeof name - 1, (off_t)(strings + image.entries[i].d_un.d_val)) > 0)
            strings_add(&libraries.names, name);
    }
    read_loader(&image, &libraries);
    close(image.file);
    command->is_elf = image.is_elf;
    return libraries;
}

/* Starts the loader as ldd does, which runs none of the program's code. Returns its output, or NULL. The
 * event loop reaps it. The executable's links are resolved, since $ORIGIN is where its file really lies. */
static FILE *start_loader(const struct command *command, char *loader)
{
    struct strings environment = {0};
    posix_spawn_file_actions_t actions;
    char *executable = realpath(command->executable, NULL);
    int ends[2];

    if (!executable || pipe2(ends, O_CLOEXEC) != 0) {
        free(executable);
        return NULL;
    }
    const char *path = variable_get(&command->environment, "LD_LIBRARY_PATH");
    variable_format(&environment, "LD_LIBRARY_PATH=%s", path ? path : "");
    strings_add(&environment, "LD_TRACE_LOADED_OBJECTS=1");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn(&(pid_t){0}, loader, &actions, NULL, (char *[]){loader, executable, NULL}, environment.items);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    strings_free(&environment);
    free(executable);
    return fdopen(ends[0], "r");
}

/* Each line is "<tab>NAME => PATH (ADDRESS)", or "<tab>NAME => not found". Only glibc's loader is asked:
 * another might ignore the variable, and run the program. */
void libraries_add_indirect(struct libraries *libraries, const struct command *command)
{
    bool is_glibc = libraries->loader && strstr(libraries->loader, "/ld-linux");
    FILE *listing = is_glibc ? start_loader(command, libraries->loader) : NULL;
    char *line = NULL;

    if (!listing)
        return;
    for (size_t capacity = 0; getline(&line, &capacity, listing) > 0;) {
        char *arrow = strstr(line, " => ");

        if (!arrow)
            continue;
        *arrow = '\0';
        strings_add(&libraries->names, line + 1);
        if (starts_with(arrow + 1, "=> not found"))
            strings_add(&libraries->missing, line + 1);
    }
    free(line);
    fclose(listing);
}

void libraries_free(struct libraries *libraries)
{
    strings_free(&libraries->names);
    strings_free(&libraries->missing);
    free(libraries->loader);
}
