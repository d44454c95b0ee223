/* Says what a file is when no codec takes it. For use inside codec/. Any thread. */
#pragma once

#include "core/error.h"

/* ERROR_UNSUPPORTED_FORMAT, with the file's kind if that is a common one. Returns false. */
bool fail_unknown_format(struct bytes file, struct error *error);
