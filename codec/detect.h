/* Says what a file is when no codec takes it. For use inside codec/. Any thread. */
#pragma once

#include "codec/codec.h"

/* ERROR_UNSUPPORTED_FORMAT, with the file's kind if that is a common one. Returns false. */
bool fail_unknown_format(struct bytes file, struct error *error);

/* The same for a format in the table whose library this server lacks. */
bool fail_missing_format(const struct codec *codec, struct error *error);
