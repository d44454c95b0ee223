#include "core/program.h"

#include <string.h>
#include <unistd.h>

bool path_beside_program(char path[static PATH_MAX], const char *name)
{
    const size_t name_bytes = strlen(name) + 1;
    const ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - name_bytes);
    char *slash = size > 0 ? memrchr(path, '/', (size_t)size) : NULL;
    if (slash)
        memcpy(slash + 1, name, name_bytes);
    return slash != NULL;
}
