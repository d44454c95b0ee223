/* Sorts a command's words, one to a line, and names a result after its -o. It opens no file. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "cli/naming.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *rest = text, *words[32] = {0};
    size_t count = 0;
    while (rest && count + 1 < COUNT_OF(words))
        words[count++] = strsep(&rest, "\n");

    struct command command;
    struct error error = {0};
    if (command_read(&command, words, &error) && command_check(&command, &error)) {
        assert(command.key_count + command.input_count + command.flag_count < count);
        assert(!command.keys[command.key_count] && !command.inputs[command.input_count] &&
               !command.flags[command.flag_count]);
        char path[PATH_MAX];
        if (name_by_file(path, command.output, (struct result_kind){"", "jpg"}, &error))
            assert(strcmp(path, command.output) == 0);
        if (name_by_file(path, command.output, (struct result_kind){"small", "jpg"}, &error))
            assert(codec_of_path(path) == codec_named("jpeg"));
    } else {
        assert(error.code == ERROR_BAD_SPEC && *error.detail);
    }
    command_free(&command);
    free(text);
    return 0;
}
